// Lets the mouse, fingers and keys drive one track of a timeline. A plain wheel and a vertical swipe are left
// to the page.
function listenTo(canvas, track, timeline) {
  const timeAt = clientX => {
    const {left, width} = canvas.getBoundingClientRect();
    return timeline.window.from + (clientX - left) / width * timeline.length;
  };
  // These are the pointers that are down, each with where it last was.
  const held = new Map();
  let travelled = 0;
  canvas.addEventListener('pointerdown', event => {
    held.set(event.pointerId, event.clientX);
    travelled = 0;
  });
  canvas.addEventListener('pointermove', event => {
    if (!held.has(event.pointerId)) return timeline.hover(track, timeAt(event.clientX), event);
    const before = held.get(event.pointerId);
    const other = [...held].find(([id]) => id !== event.pointerId)?.[1];
    held.set(event.pointerId, event.clientX);
    travelled += Math.abs(event.clientX - before);
    if (other === undefined) return timeline.pan((before - event.clientX) / canvas.clientWidth);
    timeline.zoom(
        Math.max(20, Math.abs(before - other)) / Math.max(20, Math.abs(event.clientX - other)),
        timeAt(other));
  });
  for (const name of ['pointerup', 'pointercancel', 'pointerleave']) {
    canvas.addEventListener(name, event => {
      held.delete(event.pointerId);
      timeline.hover(null);
    });
  }
  canvas.addEventListener('click', event => travelled < 5 && timeline.select(track, timeAt(event.clientX)));
  canvas.addEventListener('dblclick', event => timeline.zoom(1 / 4, timeAt(event.clientX)));
  canvas.addEventListener('wheel', event => {
    const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!event.ctrlKey && !event.metaKey && !isSideways) return;
    event.preventDefault();
    isSideways ?
        timeline.pan(event.deltaX / canvas.clientWidth) :
        timeline.zoom(Math.exp(Math.max(-0.4, Math.min(0.4, event.deltaY / 100))), timeAt(event.clientX));
  }, {passive: false});
  canvas.addEventListener('keydown', event => {
    const step = way => event.shiftKey ? timeline.pan(way / 4) : timeline.step(track, way);
    const action = {
      'ArrowLeft': () => step(-1),
      'ArrowRight': () => step(1),
      'ArrowUp': () => timeline.focusBeside(canvas, -1),
      'ArrowDown': () => timeline.focusBeside(canvas, 1),
      '+': () => timeline.zoom(1 / 2),
      '=': () => timeline.zoom(1 / 2),
      '-': () => timeline.zoom(2),
      '0': () => timeline.show(0, timeline.end),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}
