root: true
extends: eslint:recommended
env: {browser: true, es2020: true}
