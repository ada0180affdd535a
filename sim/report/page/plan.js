// The page of icsim plan.
const rated = data.candidates.filter(each => each.gpu_seconds_per_request);
const isPriced = rated.every(each => each.cost_per_million_tokens);
const asNumber = value => String(Number(value.toPrecision(3)));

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
  const dots = {showLine: false, pointRadius: 4};
  const datasets = [
    curve('frontier', points(each => each.frontier), palette[2], {pointRadius: 6, stepped: true}),
    curve(
        'meets the deadline', points(each => each.status === 'feasible' && !each.frontier), palette[0], dots),
    curve(
        'misses it', points(each => each.status === 'misses_deadline'), palette[4],
        {...dots, pointStyle: 'crossRot'}),
    curve(
        'only estimated', points(each => each.status === 'pruned'), palette[7],
        {...dots, backgroundColor: '#fff', borderWidth: 1}),
  ].filter(dataset => dataset.data.length > 0);
  const chart = addCurves(
      addSection('Latency against cost'), 'frontier', datasets,
      numberAxis('latency', asTime, shown.map(point => point.x)),
      numberAxis(
          isPriced ? 'cost of a million tokens' : 'GPU-seconds a request', asNumber,
          shown.map(point => point.y)));
  chart.config.options.plugins.tooltip.callbacks.label = ({raw}) =>
      `${raw.each.name} on ${raw.each.platform}: ${asNumber(raw.y)}; ${raw.each.limit ?? 'estimated'}`;
}

addHeader('Capacity plan', `${data.scenario}, ranked by ${data.goal.replace('_', '-')}`);
addSection('').append(findings([...data.findings, ...data.warnings.map(warning => ['Warning', warning])]));
if (rated.length > 0) addFrontier();
addSection('Simulated').append(table(data.ranking, 'llrrrrrll'));
addSection('Left out')
    .append(table(
        [
          ['layout', 'platform', 'why'],
          ...data.candidates.filter(each => each.reason)
              .map(each => [each.layout, each.platform, each.reason])
        ],
        'lll'));
addInputs('Inputs');
