/* exported element, formatDate, formatDuration, formatSize, plainWords */
'use strict';

// The only way that anything gets onto a page. Strings become text, so no name
// or log can be taken for markup.
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === 'style')
      Object.assign(made.style, value);
    else
      made.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child !== false) made.append(child);
  }
  return made;
}

// Such as "2026-01-31 12:00:00", in the reader's time zone.
function formatDate(ms) {
  const local = new Date(ms - 60e3 * new Date(ms).getTimezoneOffset());
  return local.toISOString().slice(0, 19).replace('T', ' ');
}

function formatDuration(ms) {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 60e3) return `${Math.round(ms / 100) / 10} s`;
  const [hours, minutes, seconds] = [ms / 3600e3, ms / 60e3 % 60, ms / 1000 % 60].map(Math.floor);
  return hours > 0 ? `${hours} h ${minutes} min` : `${minutes} min ${seconds} s`;
}

function formatSize(bytes) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
  const power = Math.floor(Math.log2(Math.max(bytes, 1)) / 10);
  return `${Math.round(10 * bytes / 1024 ** power) / 10} ${units[power]}`;
}

// "commit pending" for COMMIT_PENDING.
function plainWords(name) {
  return name.toLowerCase().replace(/_/g, ' ');
}
