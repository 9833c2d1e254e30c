// Brings what is shown up to date in place, so that a refresh does not lose a
// selection, the focus, a tooltip or a click.

/* exported patch */
'use strict';

// A node is reused only for one with the same key, so a row or a link never
// turns into another job's.
function keyOfNode(node) {
  return `${node.nodeName} ${node.dataset?.key ?? node.getAttribute?.('href') ?? ''}`;
}

function patchAttributes(old, fresh) {
  for (const {name} of [...old.attributes]) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    // The content security policy forbids setting a style as an attribute.
    if (name === 'style')
      old.style.cssText = value;
    else
      old.setAttribute(name, value);
  }
}

function patchNode(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType === Node.TEXT_NODE) {
    old.data = fresh.data;
    return;
  }
  patchAttributes(old, fresh);
  patchChildren(old, fresh);
}

function patchChildren(old, fresh) {
  const unused = new Map();
  for (const child of old.childNodes) {
    const key = keyOfNode(child);
    if (!unused.has(key)) unused.set(key, []);
    unused.get(key).push(child);
  }
  const children = [...fresh.childNodes].map(child => {
    const reused = unused.get(keyOfNode(child))?.shift();
    if (reused) patchNode(reused, child);
    return reused ?? child;
  });
  for (const child of [...unused.values()].flat()) child.remove();
  let next = old.firstChild;
  for (const child of children) {
    if (child === next)
      next = next.nextSibling;
    else
      old.insertBefore(child, next);
  }
}

// Gives `old` the children of `fresh`.
function patch(old, fresh) {
  const focused = old.contains(document.activeElement) && document.activeElement;
  patchChildren(old, fresh);
  if (!focused || focused === document.activeElement) return;
  // A link loses the focus if it moves, as a job's does when the job ends.
  const links = [...old.querySelectorAll('a')].filter(link => link.href === focused.href);
  const alike = links.find(link => link.className === focused.className);
  (focused.isConnected ? focused : alike)?.focus({preventScroll: true});
}
