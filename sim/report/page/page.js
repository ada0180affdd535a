// The parts of every page. Text goes in as text nodes, never as markup.
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);

// In the order of a span's parts.
const activities = [
  {key: 'compute', name: 'compute', colour: '#7d8aa0'},
  {key: 'startup', name: 'start-up latency', colour: '#e9b23c'},
  {key: 'wire', name: 'wire time', colour: '#2f7ac6'},
  {key: 'credit_stall', name: 'credit stalls', colour: '#d6453d'},
  {key: 'waiting', name: 'waiting', colour: '#d5dae2'},
];

function inUnit(value, step, units) {
  let unit = 0;
  for (; Math.abs(value) >= step * 0.99995 && unit + 1 < units.length; ++unit) value /= step;
  return `${Number(value.toPrecision(4))} ${units[unit]}`;
}
const asTime = seconds => seconds === 0 ? '0' : inUnit(seconds * 1e9, 1000, ['ns', 'µs', 'ms', 's']);
const asBinarySize = bytes => inUnit(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
const asDecimalSize = bytes => inUnit(bytes, 1000, ['B', 'KB', 'MB', 'GB', 'TB']);
// Sizes that are compared with each other take one kind of unit: powers of 2 only if all are whole KiB or
// powers of 2.
const unitsFor = sizes => sizes.every(size => size % 1024 === 0 || Number.isInteger(Math.log2(size))) ?
    asBinarySize :
    asDecimalSize;
const asRate = rate => inUnit(rate, 1000, ['B/s', 'KB/s', 'MB/s', 'GB/s']);
const asPercent = share => `${(share * 100).toFixed(1)} %`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
const note = text => element('p', {className: 'note'}, text);

function shape(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function arrowHead(id, colour) {
  return shape(
      'marker', {
        id,
        viewBox: '0 0 10 10',
        refX: 7,
        refY: 5,
        markerWidth: 12,
        markerHeight: 12,
        markerUnits: 'userSpaceOnUse',
        orient: 'auto'
      },
      shape('path', {d: 'M0 0 L10 5 L0 10z', fill: colour}));
}

function addHeader(title, subtitle) {
  document.title = `${data.scenario}: icsim`;
  document.querySelector('main').append(element('header', {}, element('h1', {}, title), note(subtitle)));
}

function addSection(title, className = '') {
  const section = element('section', {className}, ...(title ? [element('h2', {}, title)] : []));
  document.querySelector('main').append(section);
  return section;
}

function figures(pairs) {
  return element(
      'div', {className: 'figures'},
      ...pairs.map(
          ([name, value]) => element('div', {}, element('b', {}, value), element('span', {}, name))));
}

function findings(pairs) {
  return element(
      'dl', {},
      ...pairs.filter(pair => pair[1])
          .flatMap(([topic, text]) => [element('dt', {}, topic), element('dd', {}, text)]));
}

// The first row is the heading; `alignment` has an 'l' or 'r' for each column.
function table(rows, alignment) {
  const line = (row, index) => element(
      'tr', {},
      ...[...alignment].map(
          (side, i) =>
              element(index === 0 ? 'th' : 'td', {className: side === 'r' ? 'right' : ''}, row[i] ?? '')));
  return element('div', {className: 'scroll'}, element('table', {}, ...rows.map(line)));
}

function key(name, colour) {
  const swatch = element('i', {});
  swatch.style.background = colour;
  return element('span', {className: 'key'}, swatch, name);
}

function addInputs(title, text = data.inputs) {
  addSection('').append(element('details', {}, element('summary', {}, title), element('pre', {}, text)));
}
