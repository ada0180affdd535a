// The stall timeline, and the bytes in flight on one of its links, over the same window of time.
const rowHeight = 18;
const rowsAtFirst = {
  gpus: 8,
  links: 12
};

function readSpans(track) {
  track.spans = track.spans.map(([start, end, parts, task, root, inFlight, buffered, merged]) => ({
                                  start: start / 1e12,
                                  end: end / 1e12,
                                  parts: parts.map(part => part / 1e12),
                                  task,
                                  root,
                                  inFlight,
                                  buffered,
                                  merged
                                }));
}

// A span that mixes activities shows them as bands, each as thick as its share.
function drawTracks(chart, tracks) {
  const {ctx, chartArea: area, scales: {x}} = chart;
  ctx.save();
  tracks.forEach((track, row) => {
    // Shares are summed for each pixel column, so that thin spans neither vanish nor look wider than they
    // are.
    const columns = Array.from({length: Math.floor(area.width)}, () => activities.map(() => 0));
    for (const span of track.spans) {
      if (span.end <= x.min || span.start >= x.max || span.end === span.start) continue;
      const toColumn = time => (time - x.min) / (x.max - x.min) * columns.length;
      const [left, right] = [Math.max(0, toColumn(span.start)), Math.min(columns.length, toColumn(span.end))];
      for (let column = Math.floor(left); column < right; ++column) {
        const covered = Math.min(right, column + 1) - Math.max(left, column);
        span.parts.forEach((part, i) => columns[column][i] += covered * part / (span.end - span.start));
      }
    }
    const height = area.height / tracks.length;
    columns.forEach((shares, column) => {
      let bottom = area.top + (row + 1) * height - 2;
      shares.forEach((share, i) => {
        if (share === 0) return;
        const thickness = Math.max(share * (height - 4), 0.5);
        ctx.fillStyle = activities[i].colour;
        ctx.fillRect(Math.round(area.left) + column, bottom -= thickness, 1, thickness);
      });
    });
  });
  ctx.restore();
}

function describeSpan(track, span) {
  const lines = [track.name, `${asTime(span.start)} to ${asTime(span.end)}`];
  if (span.task !== null) lines.push(data.timeline.tasks[span.task]);
  span.parts.forEach((part, i) => part > 0 && lines.push(`${activities[i].name}: ${asTime(part)}`));
  if (span.root !== null)
    lines.push(`cause: ${span.root === track.channel ? 'its own buffer' : data.timeline.roots[span.root]}`);
  if (span.inFlight > 0) lines.push(`in flight: up to ${asSize(span.inFlight)}`);
  if (span.merged > 1) lines.push(`${span.merged} spans, merged`);
  return lines.join('\n');
}

// Enough digits to tell neighbouring ticks apart at any zoom.
function timeAxis(end) {
  function tick(value) {
    const [factor, unit] =
        [[1, 's'], [1e-3, 'ms'], [1e-6, 'µs']].find(([size]) => this.max >= size) ?? [1e-9, 'ns'];
    const digits = Math.min(12, Math.max(0, Math.ceil(-Math.log10((this.max - this.min) / 100 / factor))));
    return `${Number((value / factor).toFixed(digits))} ${unit}`;
  }
  return {
    type: 'linear',
    min: 0,
    max: end,
    ticks: {callback: tick, includeBounds: false, maxRotation: 0, maxTicksLimit: 9}
  };
}

class Timeline {
  constructor(end) {
    const {gpus, links} = data.timeline;
    [...gpus, ...links].forEach(readSpans);
    this.end = end;
    this.tracks = [...gpus.slice(0, rowsAtFirst.gpus), ...links.slice(0, rowsAtFirst.links)];
    this.labelWidth =
        Math.min(300, 30 + 7 * Math.max(8, ...[...gpus, ...links].map(track => track.name.length)));
    this.addTracks(addSection('Stall timeline'));
    if (links.length > 0) this.addInFlight(addSection('Bytes in flight against buffer and BDP'));
  }

  addTracks(section) {
    const {gpus, links, excerpt, excerpt_end_s: excerptEnd} = data.timeline;
    const controls = element('div', {className: 'controls'});
    const addButton = (id, text, onclick) => controls.append(element('button', {id, onclick}, text));
    addButton('whole-run', 'Whole run', () => this.show(0, this.end));
    if (excerpt)
      addButton('excerpt', excerpt[0].toUpperCase() + excerpt.slice(1), () => this.show(0, excerptEnd));
    const spans = links[0]?.spans ?? [];
    const first = spans.findIndex(span => span.parts[3] > 0 && span.merged === 1);
    if (first >= 0) {
      addButton(
          'first-stalls', 'First stalls',
          () => this.show(
              spans[Math.max(0, first - 1)].start, spans[Math.min(spans.length - 1, first + 12)].end));
    }
    if (this.tracks.length < gpus.length + links.length) {
      addButton('all-tracks', `All ${gpus.length + links.length} tracks`, event => {
        event.target.remove();
        this.setTracks([...gpus, ...links]);
      });
    }
    controls.append(...activities.map(activity => key(activity.name, activity.colour)));
    section.append(controls);
    this.chart = addChart(section, 'timeline', 100, {
      type: 'scatter',
      data: {datasets: []},
      options: {
        events: [],
        layout: {padding: {right: 30}},
        scales: {
          x: timeAxis(this.end),
          y: {
            type: 'category',
            offset: true,
            grid: {display: false},
            ticks: {autoSkip: false},
            afterFit: axis => axis.width = this.labelWidth
          },
        },
      },
      plugins: [{id: 'tracks', afterDatasetsDraw: chart => drawTracks(chart, this.tracks)}],
    });
    this.setTracks(this.tracks);
    section.append(note(
        `Scroll to zoom, drag to pan, hover for detail. Links are in order of stalls, then of use. Bands in a span show each activity's share. ${
            data.timeline.note}`));
    this.listen(this.chart.canvas);
  }

  setTracks(tracks) {
    this.tracks = tracks;
    // Browsers refuse a taller canvas.
    this.chart.canvas.parentNode.style.height = `${Math.min(15000, tracks.length * rowHeight + 36)}px`;
    this.chart.options.scales.y.labels = tracks.map(track => track.name);
    this.chart.resize();
    this.chart.update();
  }

  addInFlight(section) {
    const {links} = data.timeline;
    const choice = element(
        'select', {ariaLabel: 'link', onchange: () => this.showInFlight(links[choice.selectedIndex])},
        ...links.map(link => element('option', {}, link.name)));
    section.append(element('div', {className: 'controls'}, choice));
    const label = item => `${item.dataset.label}: ${asSize(item.raw.y)}`;
    this.inFlight = addChart(section, 'in-flight', 240, {
      type: 'line',
      data: {datasets: []},
      options: {
        parsing: false,
        layout: {padding: {right: 30}},
        interaction: {mode: 'nearest', axis: 'x', intersect: false},
        scales: {
          x: timeAxis(this.end),
          y: {beginAtZero: true, ticks: {callback: asSize}, afterFit: axis => axis.width = this.labelWidth}
        },
        plugins: {tooltip: {callbacks: {label, title: items => asTime(items[0].raw.x)}}},
      },
    });
    section.append(note(
        'The peak of one sub-link in each span. Bytes are in flight until their credit is back, so the link stalls when they reach the buffer. This plot follows the timeline\'s zoom.'));
    this.showInFlight(links[0]);
  }

  showInFlight(link) {
    const level = field => link.spans.flatMap((span, i) => {
      const after = link.spans[i + 1]?.start === span.end ? [] : [{x: span.end, y: 0}];
      return [{x: span.start, y: span[field]}, ...after];
    });
    const style = {stepped: 'before', pointRadius: 0, borderWidth: 1.5, fill: true};
    this.inFlight.data.datasets = [
      curve(
          'in the receiver\'s buffer', level('buffered'), palette[1],
          {...style, backgroundColor: `${palette[1]}55`}),
      curve('in flight', level('inFlight'), palette[0], {...style, backgroundColor: `${palette[0]}33`}),
    ];
    const markers =
        [{axis: 'y', value: link.bdp_bytes, text: `BDP ${asSize(link.bdp_bytes)}`, colour: '#1d2530'}];
    if (link.buffer_bytes)
      markers.push({
        axis: 'y',
        value: link.buffer_bytes,
        text: `buffer ${asSize(link.buffer_bytes)}`,
        colour: activities[3].colour
      });
    this.inFlight.config.options.markers = markers;
    this.inFlight.options.scales.y.suggestedMax = 1.15 * Math.max(...markers.map(marker => marker.value));
    this.inFlight.update();
  }

  show(from, to) {
    const width = Math.min(this.end, Math.max(to - from, 1e-11));
    const min = Math.max(0, Math.min(from, this.end - width));
    for (const chart of [this.chart, this.inFlight].filter(Boolean)) {
      Object.assign(chart.options.scales.x, {min, max: min + width});
      chart.update();
    }
  }

  listen(canvas) {
    const x = () => this.chart.scales.x;
    const tip = element('div', {className: 'tip', hidden: true});
    document.body.append(tip);
    canvas.addEventListener('wheel', event => {
      if (event.offsetX < this.chart.chartArea.left) return;
      event.preventDefault();
      const at = x().getValueForPixel(event.offsetX);
      const factor = event.deltaY < 0 ? 1 / 1.5 : 1.5;
      this.show(at - (at - x().min) * factor, at + (x().max - at) * factor);
    }, {passive: false});
    canvas.addEventListener('mouseleave', () => tip.hidden = true);
    canvas.addEventListener('mousemove', event => {
      if (event.buttons === 1) {
        const shift = event.movementX / x().width * (x().max - x().min);
        this.show(x().min - shift, x().max - shift);
      }
      const area = this.chart.chartArea;
      const track = this.tracks[Math.floor((event.offsetY - area.top) / area.height * this.tracks.length)];
      const at = x().getValueForPixel(event.offsetX);
      const span = event.offsetX >= area.left && track?.spans.find(each => each.start <= at && at < each.end);
      tip.hidden = !span;
      if (!span) return;
      tip.textContent = describeSpan(track, span);
      tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
      tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
    });
  }
}
