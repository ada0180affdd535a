// The page of one scenario.
const run = data.runs.at(-1);

function addHeadline() {
  const share = part => asPercent(run.time_s > 0 ? run.critical_path_s[part] / run.time_s : 0);
  const shown = [
    [run.breakdown_s ? 'step time' : 'time', asTime(run.time_s)], ['textbook', asTime(run.textbook_s)],
    ['in credit stalls', share('credit_stall')]
  ];
  if (run.algorithm)
    shown.push([`busbw, by ${run.algorithm} ${run.protocol ?? ''}`, asRate(run.busbw_bytes_per_s)]);
  const section = addSection('');
  section.append(figures(shown));
  addBreakdown(section, [''], [run], 110, {
    indexAxis: 'y',
    scales: {
      x: {stacked: true, max: run.time_s, ticks: {callback: asTime, maxTicksLimit: 9, includeBounds: false}},
      y: {stacked: true, display: false}
    },
  });
  section.append(findings([
    ['Limit', run.limit.text],
    ...(run.limit.relief ? [['Relief', run.limit.relief]] : []),
    ['Buffers', run.buffers],
    ...(run.findings ?? []).map(finding => [finding.topic, finding.text]),
    ...(data.workload_findings ?? []),
    ...run.warnings.map(warning => ['Warning', warning]),
  ]));
}

const stallsAtFirst = 6;

// Each row of the table leads to the moment and the link at which that stall cost most.
function addStalls(section, onPick) {
  const {shown, count} = data.stalls;
  const rowOf = (stall, i) => {
    const cells = [stall.link_name, stall.cause].map(text => element('td', {}, text));
    const figures = [asTime(stall.cost_s), asPercent(stall.cost_s / run.time_s), asTime(stall.stall_s)].map(
        text => element('td', {className: 'right'}, text));
    return element(
        'tr', {className: 'stall', hidden: i >= stallsAtFirst, onclick: () => onPick(stall)},
        element('td', {}, element('button', {className: 'link'}, stall.operation)), ...figures.slice(0, 2),
        ...cells, figures[2]);
  };
  const rows = shown.map(rowOf);
  const heading = ['operation', 'cost', 'of the run', 'on', 'because of', 'over all links'].map(
      (text, i) => element('th', {className: [1, 2, 5].includes(i) ? 'right' : ''}, text));
  const more = element(
      'button', {
        className: 'more',
        onclick: () => {
          for (const row of rows) row.hidden = false;
          more.remove();
        }
      },
      `Show ${shown.length < count ? `the first ${shown.length} of` : 'all'} ${withCommas(count)}`);
  section.append(
      element(
          'div', {className: 'scroll'},
          element('table', {id: 'stalls'}, element('tr', {}, ...heading), ...rows)),
      ...(rows.length > stallsAtFirst ? [more] : []),
      note(
          'The cost is time on the critical path. A stall costs nothing if its data still arrives before the slowest. Choose a row to see it in the timeline.'));
}

// The timeline opens on the costliest stall, if that matters to the run.
function addTimeline() {
  const [costliest] = data.stalls.shown;
  let timeline = null;
  const showStall = stall => {
    timeline?.showStall(stall);
    timeline?.section.scrollIntoView({block: 'nearest'});
  };
  if (costliest) addStalls(addSection('Stalls by operation and root'), showStall);
  if (!data.timeline || run.time_s === 0) return null;
  timeline = new Timeline(addSection('Stall timeline'), data.timeline, run.time_s);
  costliest?.cost_s > run.time_s / 1000 ? timeline.showStall(costliest) : timeline.showOpening();
  return timeline;
}

function addStep() {
  addSection('Against the textbook', 'half').append(table(data.workload_table, 'lrrr'));
  const rows =
      (run.critical_operations ?? [])
          .slice(0, 10)
          .map(each => [each.name, each.count, asTime(each.time_s), asPercent(each.time_s / run.time_s)]);
  addSection('Critical path', 'half')
      .append(table([['operation', 'count', 'time', 'share'], ...rows], 'lrrr'));
}

function addServing(served, name) {
  const titled = title => name ? `${title}: ${name}` : title;
  if (!name) addSection('Latency').append(table(data.workload_table, 'lrrrrr'));
  const over = field => served.load.map(sample => ({x: sample.end_s, y: sample[field]}));
  addCurves(
      addSection(titled('Requests in the system'), 'half'), `load${name}`,
      [
        curve('waiting for the first token', over('waiting'), palette[1], {pointRadius: 0}),
        curve('decoding', over('decoding'), palette[0], {pointRadius: 0})
      ],
      numberAxis('time', asTime, [0]), numberAxis('requests', String, [0]));
  const points = phase =>
      served.steps.filter(step => step.phase === phase).map(step => ({x: step.batch, y: step.time_s}));
  addCurves(
      addSection(titled('Steps'), 'half'), `steps${name}`,
      [
        curve('only decoding', points('decode'), palette[0], {showLine: false}),
        curve('with prompts', points('prefill'), palette[1], {showLine: false})
      ],
      numberAxis('decoding sequences', String, [0]), numberAxis('time', asTime, [0]));
}

function addSizes() {
  const sizes = data.runs.map(each => each.size_bytes);
  for (const [id, title, field, format] of [
           ['time', 'Time', 'time_s', asTime], ['busbw', 'Bus bandwidth', 'busbw_bytes_per_s', asRate]]) {
    const points = data.runs.map(each => ({x: each.size_bytes, y: each[field]})).sort((a, b) => a.x - b.x);
    addCurves(
        addSection(`${title} by size`, 'half'), `${id}-by-size`, [curve(id, points, palette[0])],
        numberAxis('size', unitsFor(sizes), sizes),
        numberAxis(id, format, id === 'time' ? points.map(point => point.y) : [0]));
  }
}

function addWhatIfs() {
  const label = item => `saves ${asTime(item.raw)}, ${asPercent(item.raw / run.time_s)}`;
  addChart(addSection('What if: time saved'), 'what-if', 50 + 26 * data.what_if.length, {
    type: 'bar',
    data: {
      labels: data.what_if.map(each => each.change),
      datasets: [{data: data.what_if.map(each => each.saved_s), backgroundColor: palette[2]}]
    },
    options: {
      indexAxis: 'y',
      scales: {x: {ticks: {callback: asTime}}},
      plugins: {legend: {display: false}, tooltip: {callbacks: {label}}}
    },
  });
}

function addWorstLinks() {
  const name = link => `${link.from} -> ${link.to}`;
  const place = root =>
      ({buffer: 'its own buffer', drain: `the drain of ${root.to}`}[root.kind] ?? name(root));
  const cause = root => !root ? '' :
      root.only_feeds         ? `only feeds ${place(root)}, which is slower` :
                                place(root);
  const heldUp = link =>
      link.stall_roots.reduce((sum, root) => sum + (root.only_feeds ? 0 : root.stall_s), 0);
  const worst = [...run.links].sort((a, b) => heldUp(b) - heldUp(a) || b.busy_s - a.busy_s).slice(0, 10);
  const rows = worst.map(
      link =>
          [name(link),
           `${link.count} x ${link.type}`,
           asDecimalSize(link.payload_bytes),
           asPercent(link.busy_s / run.time_s),
           asPercent(link.credit_stall_s / run.time_s),
           link.buffer_bytes === null ? 'unbounded' : asDecimalSize(link.buffer_bytes),
           asDecimalSize(link.bdp_bytes),
           asDecimalSize(link.peak_buffer_bytes),
           cause(link.stall_roots[0]),
  ]);
  addSection('Worst links')
      .append(table(
          [
            [
              'link', 'type', 'payload', 'busy', 'stalled', 'buffer', 'BDP', 'peak level',
              'root of its stalls'
            ],
            ...rows
          ],
          'llrrrrrrl'));
}

addHeader(
    run.description, `${data.scenario}: ${data.platform}, ${run.stack} stack, ${run.fidelity} fidelity`);
addHeadline();
const timeline = addTimeline();
if (run.breakdown_s) addStep();
if ([run, ...run.workloads ?? []].some(each => each.trace))
  addSection('Against the recording').append(table(data.workload_table, 'lrrrrr'));
if (data.runs.length > 1) addSizes();
if (data.what_if) addWhatIfs();
if (run.steps) addServing(run, '');
for (const part of run.workloads ?? []) {
  if (part.steps) addServing(part, part.name);
}
if (data.topology) {
  addTopology(data.topology, channel => {
    const link = timeline?.reveal(channel);
    if (link) timeline.select(link, (timeline.window.from + timeline.window.to) / 2);
  });
}
if (run.links.length > 0) addWorstLinks();
addInputs('Inputs');
