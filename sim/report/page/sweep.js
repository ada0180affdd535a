// The page of a sweep.
const axes = data.axes;
const longestAxis = axes.map((axis, i) => [axis.numbers.length > 0, axis.values.length, i])
                        .sort((a, b) => b[0] - a[0] || b[1] - a[1])[0][2];
const xAxis = data.buffer_axis ?? data.size_axis ?? longestAxis;
const isBufferSweep = data.buffer_axis !== null;
const mostPlots = 6;

function labelOf(place, free) {
  return axes.flatMap((axis, i) => free.includes(i) ? [] : [`${axis.name}=${axis.values[place[i]]}`])
      .join(', ');
}

// The runs that agree on every axis but the free ones, by label.
function groupRuns(free) {
  const groups = new Map();
  for (const run of data.runs) {
    const label = labelOf(run.place, free);
    if (!groups.has(label)) groups.set(label, []);
    groups.get(label).push(run);
  }
  return [...groups];
}

function xOf(run) {
  if (isBufferSweep) return run.buffer_bytes;
  const {numbers, values} = axes[xAxis];
  return (numbers.length > 0 ? numbers : values)[run.place[xAxis]];
}

function pointsOf(runs, field) {
  const points =
      runs.map(run => ({x: xOf(run), y: run[field]})).filter(point => point.x != null && point.y != null);
  return typeof points[0]?.x === 'number' ? points.sort((a, b) => a.x - b.x) : points;
}

function horizontalAxis(runs, markers) {
  const {name, numbers, unit, values} = axes[xAxis];
  if (!isBufferSweep && numbers.length === 0)
    return {type: 'category', labels: values, offset: true, title: {display: true, text: name}};
  const format = isBufferSweep ?
      asSize :
      {'B': asSize, 's': asTime, 'B/s': asRate}[unit] ?? (value => `${Number(value.toPrecision(6))}${unit}`);
  const shown = [...runs.map(xOf).filter(x => x != null), ...markers.map(marker => marker.value)];
  return {
    ...numberAxis(isBufferSweep ? 'buffer of one sub-link' : name, format, shown),
    suggestedMax: Math.max(...shown)
  };
}

function kneeMarkers(knee, height) {
  const markers = [{
    axis: 'x',
    value: knee.bdp_bytes,
    text: `BDP ${asDecimalSize(knee.bdp_bytes)}`,
    colour: '#1d2530',
    height,
    side: knee.knee_bytes > knee.bdp_bytes ? 'before' : 'after'
  }];
  if (knee.knee_bytes === null) return markers;
  return [
    ...markers, {
      axis: 'x',
      value: knee.knee_bytes,
      text: `knee ${asDecimalSize(knee.knee_bytes)}`,
      colour: activities[3].colour,
      height,
      side: knee.knee_bytes > knee.bdp_bytes ? 'after' : 'before'
    }
  ];
}

function addEfficiency(knee, index) {
  const runs = data.runs.filter(run => labelOf(run.place, [xAxis]) === knee.label);
  const markers = kneeMarkers(knee, 0.85);
  const simulated = pointsOf(runs, 'efficiency');
  const formula = pointsOf(runs, 'formula_efficiency');
  if (formula[0]?.x < knee.bdp_bytes) formula.push({x: knee.bdp_bytes, y: 1});
  formula.sort((a, b) => a.x - b.x);
  addCurves(
      addSection(`Efficiency${knee.label && `, ${knee.label}`}`, 'half'), `efficiency-${index}`,
      [
        curve(
            `simulated: best ${knee.metric} / ${knee.metric}`, simulated, palette[0],
            {showLine: simulated.length > 60, pointRadius: simulated.length > 60 ? 0 : 4.5}),
        curve('min(1, buffer / BDP)', formula, '#9aa4b2', {pointRadius: 0})
      ],
      horizontalAxis(runs, markers), {
        min: 0,
        max: 1.05,
        ticks: {callback: share => `${Number((share * 100).toFixed(1))} %`, includeBounds: false}
      },
      markers);
}

function addCurvesOf(id, title, field, format, markers) {
  const groups = groupRuns([xAxis]);
  const datasets = groups.slice(0, palette.length)
                       .map(([label, runs], i) => curve(label || title, pointsOf(runs, field), palette[i]));
  const section = addSection(title, 'half');
  addCurves(
      section, id, datasets, horizontalAxis(data.runs, markers),
      numberAxis(title.toLowerCase(), format, field === 'time_s' ? data.runs.map(run => run.time_s) : [0]),
      markers);
  if (groups.length > datasets.length)
    section.append(note(
        `The first ${datasets.length} of ${groups.length} curves; the heat map and the table have all.`));
}

function timeMarkers() {
  if (isBufferSweep && data.knees.length === 1) return kneeMarkers(data.knees[0], 0.08);
  const knees =
      (data.knees ?? []).slice(0, palette.length).flatMap((knee, i) => knee.knee_bytes === null ? [] : [{
                                                            axis: 'x',
                                                            value: knee.knee_bytes,
                                                            text: `knee ${asDecimalSize(knee.knee_bytes)}`,
                                                            colour: palette[i]
                                                          }]);
  const crossovers = isBufferSweep ?
      [] :
      (data.crossovers ?? []).slice(0, palette.length).map(crossover => ({
                                                             axis: 'x',
                                                             value: crossover.size_bytes,
                                                             colour: '#1d2530',
                                                             side: 'before',
                                                             text: `${crossover.faster_below} to ${
                                                                 crossover.faster_above} at ${
                                                                 asBinarySize(crossover.size_bytes)}`,
                                                           }));
  return [...knees, ...crossovers];
}

function addKneesByLatency(knees) {
  const points = field => knees.map(knee => ({x: knee.latency_s, y: knee[field]}));
  addCurves(
      addSection('The knee, if the assumed latency is wrong', 'half'), 'knee-by-latency',
      [
        curve('knee', points('knee_bytes'), activities[3].colour),
        curve('BDP', points('bdp_bytes'), '#9aa4b2', {pointRadius: 0})
      ],
      numberAxis('one-way latency', asTime, [0]), numberAxis('buffer', asSize, [0]),
      [{axis: 'x', value: data.knees[0].latency_s, text: 'assumed', colour: '#1d2530'}]);
}

// Beside a choice of algorithms or paths, a cell is compared with the best of its size.
function heatMap(runs, rowAxis) {
  const bestOf = run =>
      Math.min(...runs.filter(other => data.size_axis !== xAxis || other.place[xAxis] === run.place[xAxis])
                   .map(other => other.time_s));
  const slowdown = new Map(runs.map(run => [run, Math.log(run.time_s / bestOf(run)) || 0]));
  const worst = Math.max(0.05, ...slowdown.values());
  const cell = run => {
    const made =
        element('td', {title: run ? labelOf(run.place, []) : ''}, run ? asTime(run.time_s) : 'failed');
    if (!run) return made;
    const heat = slowdown.get(run) / worst;
    Object.assign(
        made.style,
        {background: `hsl(${45 - 40 * heat} 80% ${96 - 46 * heat}%)`, color: heat > 0.7 ? '#fff' : ''});
    return made;
  };
  const columns = axes[xAxis].values;
  const heading = element(
      'tr', {}, element('th', {}, `${axes[rowAxis].name} \\ ${axes[xAxis].name}`),
      ...columns.map(value => element('th', {}, value)));
  const rows = axes[rowAxis].values.map(
      (value, row) => element(
          'tr', {}, element('th', {}, value),
          ...columns.map(
              (_, column) =>
                  cell(runs.find(run => run.place[rowAxis] === row && run.place[xAxis] === column)))));
  return element('div', {className: 'scroll'}, element('table', {className: 'heat'}, heading, ...rows));
}

function addHeatMaps() {
  const rowAxis = xAxis === 0 ? 1 : 0;
  const section = addSection('Heat map of time');
  for (const [label, runs] of groupRuns([xAxis, rowAxis]).slice(0, mostPlots))
    section.append(note(label), heatMap(runs, rowAxis));
  section.append(
      note(data.size_axis === xAxis ? 'Darker is slower than the best of its size.' : 'Darker is slower.'));
}

function addHeadline() {
  const shown = [];
  const [knee] = data.knees ?? [];
  if (knee?.knee_bytes && data.knees.length === 1) {
    shown.push(
        ['knee', asDecimalSize(knee.knee_bytes)], ['bandwidth-delay product', asDecimalSize(knee.bdp_bytes)],
        [`best ${knee.metric}`, asTime(knee[`best_${knee.metric}_s`])]);
  }
  for (const crossover of (data.crossovers ?? []).slice(0, 3)) {
    shown.push([
      `${crossover.faster_below} to ${crossover.faster_above} ${crossover.series}`,
      asBinarySize(crossover.size_bytes)
    ]);
  }
  addSection('').append(...(shown.length > 0 ? [figures(shown)] : []), findings([
                          ...data.findings.map(finding => [finding.topic, finding.text]),
                          ...data.failed.slice(0, 10).map(failure => ['Error', failure.error]),
                        ]));
}

const isOneJob = data.runs.every(run => run.description === data.runs[0].description);
addHeader(
    isOneJob ? data.runs[0].description : data.scenario,
    `${data.scenario}: a sweep over ${axes.map(axis => axis.key).join(' and ')}`);
addHeadline();
if (isBufferSweep) data.knees.slice(0, mostPlots).forEach(addEfficiency);
addCurvesOf('time', 'Time', 'time_s', asTime, timeMarkers());
if (data.knees?.some(knee => knee.metric === 'communication'))
  addCurvesOf('communication', 'Communication', 'communication_s', asTime, timeMarkers());
if (!isBufferSweep && data.runs[0].algorithm)
  addCurvesOf('busbw', 'Bus bandwidth', 'busbw_bytes_per_s', asRate, timeMarkers());
if (axes.length === 1 && data.runs.length <= 100) {
  addBreakdown(
      addSection('Where the time goes', 'half'), data.runs.map(run => axes[0].values[run.place[0]]),
      data.runs, 340, {
        scales: {
          x: {stacked: true, title: {display: true, text: axes[0].name}},
          y: {stacked: true, ticks: {callback: asTime}}
        }
      });
}
if (data.knees?.[0]?.by_latency) addKneesByLatency(data.knees[0].by_latency);
const halves = document.querySelectorAll('.half');
if (halves.length % 2 === 1) halves[halves.length - 1].classList.remove('half');
if (axes.length > 1) addHeatMaps();
addSection('Points').append(table(data.table.rows, data.table.alignment));
addInputs('Inputs of the first point');
