// The page of a sweep.
const axes = data.axes;
const longestAxis = axes.map((axis, i) => [axis.numbers.length > 0, axis.values.length, i])
                        .sort((a, b) => b[0] - a[0] || b[1] - a[1])[0][2];
const xAxis = data.buffer_axis ?? data.size_axis ?? longestAxis;
const isBufferSweep = data.buffer_axis !== null;
const mostPlots = 6;
const mostCurves = 3 * palette.length;
const unfitNote = 'A cross marks a point whose model does not fit in memory.';
const isUnfit = run => run.fits === false;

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
  const points = runs.map(run => ({x: xOf(run), y: run[field], ...(isUnfit(run) && {isUnfit: true})}))
                     .filter(point => point.x != null && point.y != null);
  return typeof points[0]?.x === 'number' ? points.sort((a, b) => a.x - b.x) : points;
}

function horizontalAxis(runs, markers) {
  const {name, numbers, unit, values} = axes[xAxis];
  if (!isBufferSweep && numbers.length === 0)
    return {type: 'category', labels: values, offset: true, title: {display: true, text: name}};
  const shown = [...runs.map(xOf).filter(x => x != null), ...markers.map(marker => marker.value)];
  const format = isBufferSweep ? asDecimalSize :
                                 {'B': unitsFor(numbers), 's': asTime, 'B/s': asRate}[unit] ??
          (value => `${Number(value.toPrecision(6))}${unit}`);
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
  const datasets = groups.slice(0, mostCurves).map(([label, runs], i) => {
    const points = pointsOf(runs, field);
    const marks = points.some(point => point.isUnfit) && {
      pointStyle: points.map(point => point.isUnfit ? 'crossRot' : 'circle'),
      pointRadius: points.map(point => point.isUnfit ? 7 : 3),
      pointBorderWidth: 2
    };
    return curve(
        label || title, points, palette[i % palette.length],
        {borderDash: [[], [7, 4], [2, 3]][Math.floor(i / palette.length)], ...marks});
  });
  const section = addSection(title, 'half');
  addCurves(
      section, id, datasets, horizontalAxis(data.runs, markers),
      numberAxis(title.toLowerCase(), format, field === 'time_s' ? data.runs.map(run => run.time_s) : [0]),
      markers);
  if (groups.length > datasets.length)
    section.append(note(
        `The first ${datasets.length} of ${groups.length} curves; the heat map and the table have all.`));
  if (data.runs.some(isUnfit)) section.append(note(unfitNote));
  const unplotted =
      data.failed.length + data.runs.filter(run => xOf(run) == null || run[field] == null).length;
  if (unplotted > 0)
    section.append(note(`The plot lacks ${
        unplotted} of the points, which failed or have no place on its axes; the table has them.`));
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
      numberAxis('one-way latency', asTime, [0]), numberAxis('buffer', asDecimalSize, [0]),
      [{axis: 'x', value: data.knees[0].latency_s, text: 'assumed', colour: '#1d2530'}]);
}

// Gives each run's heat from 0 to 1, on one scale for all maps. Beside a choice of algorithms or paths, a run
// is compared with the best of its size. One that does not fit in memory is never the best.
function heatScale() {
  const sizeOf = run => data.size_axis === xAxis ? run.place[xAxis] : 0;
  const fitting = data.runs.filter(run => !isUnfit(run));
  const bests = new Map();
  for (const run of fitting) bests.set(sizeOf(run), Math.min(run.time_s, bests.get(sizeOf(run)) ?? Infinity));
  const slowdown = run => Math.log(run.time_s / bests.get(sizeOf(run))) || 0;
  const worst = fitting.reduce((most, run) => Math.max(most, slowdown(run)), 0.05);
  return {heatOf: run => slowdown(run) / worst, factor: Math.exp(worst)};
}
const heatColour = heat => `hsl(${45 - 40 * heat} 80% ${96 - 46 * heat}%)`;

function heatMap(runs, rowAxis, heatOf) {
  const cell = run => {
    const made =
        element('td', {title: run ? labelOf(run.place, []) : ''}, run ? asTime(run.time_s) : 'failed');
    if (run && isUnfit(run))
      Object.assign(made, {className: 'unfit', title: `${made.title}: does not fit in memory`});
    else if (run)
      Object.assign(
          made.style, {background: heatColour(heatOf(run)), color: heatOf(run) > 0.7 ? '#fff' : ''});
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
  const {heatOf, factor} = heatScale();
  section.append(element(
      'div', {className: 'controls'},
      key(data.size_axis === xAxis ? 'the best of its size' : 'the best', heatColour(0)),
      key(`${factor.toPrecision(3)} times as slow`, heatColour(1)),
      ...(data.runs.some(isUnfit) ?
              [element(
                  'span', {className: 'key'}, element('span', {className: 'unfit'}, 'struck out'),
                  ': does not fit in memory')] :
              [])));
  const maps = groupRuns([
                 xAxis, rowAxis
               ]).map(([label, runs]) => element('div', {}, note(label), heatMap(runs, rowAxis, heatOf)));
  section.append(...maps.slice(0, mostPlots));
  if (maps.length > mostPlots)
    section.append(element(
        'details', {}, element('summary', {}, `${maps.length - mostPlots} more maps`),
        ...maps.slice(mostPlots)));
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
  // A finding already counts the overflows, which are answers of a buffer sweep and not errors.
  const errors =
      data.failed.filter(failure => !(data.knees?.length && failure.error.includes('buffer overflow:')));
  addSection('').append(
      ...(shown.length > 0 ? [figures(shown)] : []), findings([
        ...data.findings.map(finding => [finding.topic, finding.text]),
        ...errors.slice(0, 10).map(
            failure =>
                ['Error',
                 `${failure.error} (at ${
                     Object.entries(failure.point).map(entry => entry.join('=')).join(', ')})`]),
        [
          'Errors',
          errors.length > 10 && `${errors.length - 10} more points failed; result.json has every message.`
        ],
        [
          'Crossovers',
          data.crossovers?.length > 3 &&
              `These are the first 3 of ${data.crossovers.length}, and the plots mark up to ${
                  palette.length}; result.json has all.`
        ],
        [
          'Knees',
          data.knees?.length > mostPlots &&
              `The efficiency is plotted for the first ${mostPlots} of ${
                  data.knees.length} series, and up to ${
                  palette.length} knees are marked; the table has all points.`
        ],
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
      addSection('Where the time goes', 'half'),
      data.runs.map(run => axes[0].values[run.place[0]] + (isUnfit(run) ? ' ✕' : '')), data.runs, 340, {
        scales: {
          x: {stacked: true, title: {display: true, text: axes[0].name}},
          y: {stacked: true, ticks: {callback: asTime}}
        }
      });
}
if (axes.length === 1 && data.runs.length > 100)
  addSection('Where the time goes', 'half')
      .append(
          note('There are too many points to draw a bar for each; results.csv has the parts of every time.'));
if (data.knees?.[0]?.by_latency) addKneesByLatency(data.knees[0].by_latency);
const halves = document.querySelectorAll('.half');
if (halves.length % 2 === 1) halves[halves.length - 1].classList.remove('half');
if (axes.length > 1) addHeatMaps();
addSection('Points').append(table(data.table.rows, data.table.alignment));
addInputs('Inputs of the first point');
