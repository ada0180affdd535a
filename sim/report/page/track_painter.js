// Paints tracks and their time axis on canvases, for a window of time {from, to}.
const idleColour = '#f6f7f9';
const eventColour = '#1d2530';

// Sizes a canvas to its box on the screen, and gives its context in the page's pixels.
function contextOf(canvas) {
  const {clientWidth: width, clientHeight: height} = canvas;
  Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
  const context = canvas.getContext('2d');
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  context.textBaseline = 'middle';
  return {context, width, height};
}

// Shares are summed for each column of pixels, so that thin spans neither vanish nor look wider than they
// are.
function sharesByColumn(track, {from, to}, width) {
  const columns = Array.from({length: width}, () => ({shares: kinds.map(() => 0), isMean: false}));
  const toColumn = time => (time - from) / (to - from) * width;
  track.walk(from, to, (to - from) / width, ({span, start, end, times, isMean}) => {
    const [left, right] = [Math.max(0, toColumn(start)), Math.min(width, toColumn(end))];
    for (let x = Math.floor(left); x < right; ++x) {
      const weight = (Math.min(right, x + 1) - Math.max(left, x)) * times / (end - start);
      span.parts.forEach((part, i) => columns[x].shares[i] += part * weight);
      columns[x].isMean ||= isMean && right - left > 3;
    }
  });
  return columns;
}

// Writes the name of each pass, or of each task where there is room, into a GPU's track.
function paintNames({context, width, height}, track, {from, to}) {
  const toColumn = time => Math.min(width, Math.max(0, (time - from) / (to - from) * width));
  const groups = [];
  for (const {task, start, end} of track.pieces(from, to, 0)) {
    const pass = passOf(task)?.split(' ');
    const isWide = task && context.measureText(task.label).width + 8 < toColumn(end) - toColumn(start);
    const names = isWide ? [task.label] :
        pass             ? [pass.join(' '), pass[0][0].toUpperCase() + pass[1], pass[1]] :
        task             ? [task.operation] :
                           [];
    const last = groups.at(-1);
    if (names.length > 0)
      last?.names[0] === names[0] && !isWide && toColumn(start) - toColumn(last.end) < 8 ?
          last.end = end :
          groups.push({names, start, end});
  }
  context.textAlign = 'center';
  for (const {names, start, end} of groups) {
    const [left, right] = [toColumn(start), toColumn(end)];
    context.fillStyle = '#fff';
    if (right - left > 5 && left > 0) context.fillRect(Math.round(left), 0, 1, height);
    const name = names.find(each => context.measureText(each).width + 4 < right - left);
    if (!name) continue;
    const own = context.measureText(name).width + 4;
    context.fillStyle = '#ffffffc0';
    context.fillRect((left + right - own) / 2, height / 2 - 7, own, 13);
    context.fillStyle = '#10161e';
    context.fillText(name, (left + right) / 2, height / 2);
  }
}

// A column that mixes activities shows them as bands, each as thick as its share.
function paintTrack(canvas, track, window, {events = [], cursor = null, hasNames = false}) {
  const {context, width, height} = contextOf(canvas);
  if (width === 0) return;
  context.fillStyle = idleColour;
  context.fillRect(0, 0, width, height);
  sharesByColumn(track, window, width).forEach(({shares, isMean}, x) => {
    const all = Math.max(1, shares.reduce((sum, share) => sum + share));
    let bottom = height;
    for (const i
             of [kind.compute, kind.forward, kind.backward, kind.startup, kind.wire, kind.exposed,
                 kind.credit_stall, kind.waiting, kind.bubble]) {
      if (shares[i] < 1e-4) continue;
      const thickness = Math.max(
          shares[i] / all * height, i === kind.credit_stall && (!isMean || shares[i] > 0.01) ? 1 : 0);
      context.fillStyle = kinds[i].colour;
      context.fillRect(x, Math.max(0, bottom -= thickness), 1, thickness);
    }
    context.fillStyle = '#ffffff90';
    for (let y = 6 - x % 7; isMean && y < height; y += 7) context.fillRect(x, y, 1, 1.5);
  });
  if (hasNames) paintNames({context, width, height}, track, window);
  context.fillStyle = eventColour;
  const toColumn = time => Math.round((time - window.from) / (window.to - window.from) * width);
  for (const {at_s: at} of events) {
    for (let y = 0; y < height; y += 5) context.fillRect(toColumn(at), y, 1, 3);
  }
  if (cursor !== null) context.fillRect(toColumn(cursor) - 1, 0, 2, height);
}

// Gives enough digits to tell neighbouring ticks apart at any zoom.
function asPreciseTime(time, {from, to}) {
  const [factor, unit] = [[1, 's'], [1e-3, 'ms'], [1e-6, 'µs']].find(([size]) => to >= size) ?? [1e-9, 'ns'];
  const digits = Math.min(12, Math.max(0, Math.ceil(-Math.log10((to - from) / 100 / factor))));
  return `${Number((time / factor).toFixed(digits))} ${unit}`;
}

function paintAxis(canvas, window, events) {
  const {context, width, height} = contextOf(canvas);
  const {from, to} = window;
  const least = (to - from) * (context.measureText(asPreciseTime(to, window)).width + 44) / width;
  const step =
      [1, 2, 5, 10].map(factor => factor * 10 ** Math.floor(Math.log10(least))).find(each => each >= least);
  const toColumn = time => (time - from) / (to - from) * width;
  context.fillStyle = '#5d6877';
  for (let tick = Math.ceil(from / step); tick * step <= to; ++tick) {
    const [x, text] = [toColumn(tick * step), asPreciseTime(tick * step, window)];
    context.fillRect(Math.round(x), height - 14, 1, 14);
    if (x + context.measureText(text).width + 4 < width) context.fillText(text, x + 4, height - 8);
  }
  context.fillStyle = eventColour;
  let free = 0;
  for (const {at_s: at, text} of events.filter(event => event.at_s >= from && event.at_s <= to)) {
    const x = toColumn(at);
    const label = context.measureText(text).width + 10;
    const left = x + label > width && x - label > free ? x - label : x + 6;
    context.fillRect(Math.round(x), 0, 2, height);
    if (left < free) continue;
    context.fillText(text, left, 7);
    free = left + label;
  }
}
