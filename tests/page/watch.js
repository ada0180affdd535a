// Goes before a page's own scripts. Once the page has drawn itself, it writes what it saw into the document.
const problems = [];
addEventListener('error', event => problems.push(event.message));
addEventListener('securitypolicyviolation', event => problems.push(`request for ${event.blockedURI}`));
for (const level of ['error', 'warn']) console[level] = text => problems.push(String(text));

function chartsNow() {
  return Object.fromEntries(
      Object.values(Chart.instances)
          .map(chart => [chart.canvas.id, {
                 curves: Object.fromEntries(chart.data.datasets.map(set => [set.label, set.data])),
                 markers: chart.config.options.markers ?? [],
                 from: chart.scales.x.min,
                 to: chart.scales.x.max,
               }]));
}

const timelineWindow = () => ({
  from: Number(document.getElementById('timeline').dataset.from),
  to: Number(document.getElementById('timeline').dataset.to)
});
const selectedCanvas = () => document.querySelector('.row.selected canvas');

// Gives what the pointer shows at a time, on the selected row.
function hoverAt(time) {
  const {left, top, width} = selectedCanvas().getBoundingClientRect();
  const {from, to} = timelineWindow();
  selectedCanvas().dispatchEvent(new PointerEvent(
      'pointermove', {clientX: left + (time - from) / (to - from) * width, clientY: top + 5}));
  return document.querySelector('.tip').textContent;
}

// Gives the window after each key, wheel and finger, and whether the page could still scroll.
function tryInput() {
  const canvas = document.querySelector('#timeline canvas');
  const {left} = canvas.getBoundingClientRect();
  const after = (...events) =>
      ({scrolls: events.every(event => canvas.dispatchEvent(event)), ...timelineWindow()});
  const key = (name, more) => new KeyboardEvent('keydown', {key: name, cancelable: true, ...more});
  const wheel = more =>
      new WheelEvent('wheel', {deltaY: -100, clientX: left + 100, cancelable: true, ...more});
  const finger = (type, pointerId, x) =>
      new PointerEvent(type, {pointerId, pointerType: 'touch', clientX: left + x});
  return {
    whole: after(key('0')),
    plus: after(key('+')),
    wheel: after(wheel({})),
    ctrlWheel: after(wheel({ctrlKey: true})),
    again: after(key('0')),
    pinch: after(
        finger('pointerdown', 1, 100), finger('pointerdown', 2, 200), finger('pointermove', 2, 500),
        finger('pointerup', 1, 100), finger('pointerup', 2, 500)),
    touchAction: getComputedStyle(canvas).touchAction,
  };
}

// Goes from the opening view to the costliest stall, and then tries the timeline's controls.
function tryTimeline(seen) {
  seen.rows = [...document.querySelectorAll('#timeline .label')]
                  .filter(label => label.offsetParent)
                  .map(label => label.textContent);
  const stall = document.querySelector('tr.stall button');
  if (stall) {
    stall.click();
    seen.stall = {
      ...timelineWindow(),
      detail: document.getElementById('detail').innerText,
      row: document.querySelector('.row.selected').innerText
    };
    document.getElementById('whole-run').click();
    const totals = timeline.selected.track.totals(0, timeline.end * 2);
    seen.totals = {wire: totals.parts[kind.wire], ...Object.fromEntries(totals.causes)};
    document.getElementById('first-stalls').click();
    seen.firstStalls = {
      ...timelineWindow(),
      charts: chartsNow(),
      stalled:
          timeline.selected.track.totals(timeline.window.from, timeline.window.to).parts[kind.credit_stall]
    };
    seen.hover = hoverAt(400e-9);
  }
  seen.input = tryInput();
}

addEventListener(
    'load',
    () => setTimeout(() => {
      const seen = {
        charts: chartsNow(),
        text: document.body.innerText + document.getElementById('topology')?.textContent,
        heat: [...document.querySelectorAll('.heat td')].map(cell => cell.textContent),
        colours:
            [...document.querySelectorAll('.heat td')].map(cell => cell.className || cell.style.background),
        edges: [...document.querySelectorAll('.edge')].map(
            edge => `${edge.getAttribute('class')}: ${edge.textContent}`),
        images: document.images.length,
      };
      if (document.getElementById('timeline')) tryTimeline(seen);
      seen.problems = [...problems, ...performance.getEntriesByType('resource').map(entry => entry.name)];
      document.documentElement.replaceChildren(`SEEN${
          JSON.stringify(seen).replace(/[<>&]/g, sign => `\\u00${sign.charCodeAt(0).toString(16)}`)}SEEN`);
    }, 200));
