// The page of icsim plan.
const rated = data.candidates.filter(each => each.gpu_seconds_per_request);
const isPriced = rated.every(each => each.cost_per_million_tokens);
const asNumber = value => String(Number(value.toPrecision(3)));

const winner = data.best && data.candidates[0];

// Writes each simulated point's name beside it, the best first, wherever that covers no other name or point.
function labelPoints(chart) {
  const {ctx, chartArea: area} = chart;
  const points = chart.data.datasets.flatMap(
      (set, i) => set.data.map(
          (point, n) => ({...chart.getDatasetMeta(i).data[n].getProps(['x', 'y']), each: point.each})));
  const taken = points.map(({x, y}) => ({x: x - 5, y: y - 5, width: 10, height: 10}));
  const hasSites = new Set(rated.map(each => each.platform)).size > 1;
  ctx.save();
  for (const each of data.candidates.filter(candidate => candidate.simulated)) {
    const point = points.find(other => other.each === each);
    if (!point) continue;
    const text = hasSites ? `${each.name} on ${each.platform}` : each.name;
    Object.assign(ctx, {
      font: `${each === winner ? 600 : 400} 11px ${Chart.defaults.font.family}`,
      fillStyle: '#1d2530',
      textBaseline: 'top'
    });
    const width = ctx.measureText(text).width;
    const place =
        [[11, -6], [-11 - width, -6], [-width / 2, -22], [-width / 2, 11], [8, -20], [8, 9]]
            .map(([dx, dy]) => ({x: point.x + dx, y: point.y + dy, width, height: 12}))
            .find(
                box => box.x > area.left && box.x + width < chart.width && box.y + 12 < area.bottom &&
                    taken.every(
                        other => box.x > other.x + other.width || other.x > box.x + width ||
                            box.y > other.y + other.height || other.y > box.y + 12));
    if (!place) continue;
    ctx.fillText(text, place.x, place.y);
    taken.push(place);
  }
  ctx.restore();
}

function markedByStatus(points, isOnFrontier, stepped) {
  const dots = {showLine: false, pointRadius: 4};
  return [
    curve(
        'best', points(each => each === winner), palette[1],
        {...dots, pointRadius: 9, pointStyle: 'rectRot'}),
    curve('frontier', points(isOnFrontier), palette[2], {pointRadius: 6, stepped}),
    curve(
        'meets the deadline', points(each => each.status === 'feasible' && !isOnFrontier(each)), palette[0],
        dots),
    curve(
        'misses it', points(each => each.status === 'misses_deadline'), palette[4],
        {...dots, pointStyle: 'crossRot'}),
    curve(
        'only estimated', points(each => each.status === 'pruned'), palette[7],
        {...dots, backgroundColor: '#fff', borderWidth: 1}),
  ].filter(dataset => dataset.data.length > 0);
}

function addFrontier() {
  const all = rated.map(each => ({
                          x: each.latency_s,
                          y: isPriced ? each.cost_per_million_tokens : each.gpu_seconds_per_request,
                          each
                        }));
  // Hopeless candidates would squeeze the frontier into a corner.
  const feasible = all.filter(point => point.each.status === 'feasible');
  const isNear = (point, axis) =>
      feasible.length === 0 || feasible.some(other => point[axis] <= 2 * other[axis]);
  const shown = all.filter(point => isNear(point, 'x') && isNear(point, 'y')).sort((a, b) => a.x - b.x);
  const points = pick => shown.filter(point => pick(point.each));
  const datasets = markedByStatus(points, each => each.frontier, true);
  const section = addSection('Latency against cost');
  const chart = addCurves(
      section, 'frontier', datasets, numberAxis('latency', asTime, shown.map(point => point.x)),
      numberAxis(
          isPriced ? 'cost of a million tokens' : 'GPU-seconds a request', asNumber,
          shown.map(point => point.y)));
  chart.config.options.plugins.tooltip.callbacks.label = ({raw}) =>
      `${raw.each.name} on ${raw.each.platform}: ${asNumber(raw.y)}; ${raw.each.limit ?? 'estimated'}`;
  chart.config.plugins.push({id: 'names', afterDatasetsDraw: labelPoints});
  chart.update();
  if (shown.length < all.length)
    section.append(note(`${all.length - shown.length} of ${
        all.length} layouts that have a cost lie beyond the plot, at over twice the latency or the cost of every feasible one. The tables have them all.`));
}

function addTokenFrontier() {
  const all = data.candidates.filter(each => each.tokens_per_s_per_user)
                  .map(each => ({x: each.tokens_per_s_per_user, y: each.tokens_per_s_per_gpu, each}))
                  .sort((a, b) => a.x - b.x);
  if (all.length === 0) return;
  const points = pick => all.filter(point => pick(point.each));
  const datasets = markedByStatus(points, each => each.token_frontier, false);
  const chart = addCurves(
      addSection('Tokens a second, for a user against for a GPU'), 'tokens', datasets,
      numberAxis('tokens a second for a user', asNumber, [0]),
      numberAxis('tokens a second for a GPU', asNumber, [0]));
  chart.config.options.plugins.tooltip.callbacks.label = ({raw}) =>
      `${raw.each.name} on ${raw.each.platform}: ${asNumber(raw.y)} for a GPU`;
  chart.config.plugins.push({id: 'names', afterDatasetsDraw: labelPoints});
  chart.update();
}

addHeader(data.question, `${data.scenario}: a capacity plan`);
addSection('').append(
    ...(winner ? [figures([
      [`best, on ${winner.platform}`, winner.name],
      ...(data.margin === null ? [] : [['margin to the next best', asPercent(data.margin)]])
    ])] :
                 []),
    findings([
      ...data.findings, ['To run it', data.command && element('code', {}, data.command)],
      ...data.warnings.map(warning => ['Warning', warning])
    ]));
if (rated.length > 0) addFrontier();
addTokenFrontier();
addSection('Simulated').append(table(data.ranking, 'llrrrrrll'));
addSection('Left out')
    .append(table(
        [
          ['layout', 'platform', 'why'],
          ...data.candidates.filter(each => each.reason && !each.simulated)
              .map(each => [each.layout, each.platform, each.reason])
        ],
        'lll'));
addInputs('Inputs');
