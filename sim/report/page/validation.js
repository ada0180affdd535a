// The page of icsim validate.
function addComparison(measured, index) {
  const points =
      data.points.filter(point => point.curve === index).sort((a, b) => a.size_bytes - b.size_bytes);
  const sizes = () => numberAxis('size', asSize, points.map(point => point.size_bytes));
  const pair = value =>
      [curve(
           'measured', points.map(point => ({x: point.size_bytes, y: value(point, point.measured_s)})),
           palette[1], {showLine: false, pointRadius: 4}),
       curve(
           'predicted', points.map(point => ({x: point.size_bytes, y: value(point, point.predicted_s)})),
           palette[0], {pointRadius: 0}),
  ];
  addSection(measured.name)
      .append(note(measured.description), findings([
                ['Verdict', `${measured.verdict}; median error ${asPercent(measured.median_error)}.`],
                ...measured.findings.map(finding => ['Finding', finding]),
                ...measured.notes.map(text => ['Note', `${text}.`]),
              ]));
  if (new Set(points.map(point => point.size_bytes)).size < 2) return;
  addCurves(
      addSection('Time', 'half'), `time-${index}`, pair((point, time) => time), sizes(),
      numberAxis('time', asTime, points.flatMap(point => [point.measured_s, point.predicted_s])));
  addCurves(
      addSection('Algorithm bandwidth', 'half'), `algbw-${index}`,
      pair((point, time) => point.size_bytes / time), sizes(), numberAxis('algbw', asRate, [0]));
}

addHeader('Predicted against measured', `${data.platform}, ${data.fidelity} fidelity`);
addSection('').append(
    figures([
      ['median error', asPercent(data.median_error)], ['90th percentile', asPercent(data.p90_error)],
      ['points', data.points.length]
    ]),
    table(data.band_table, 'lrrrrr'));
data.curves.forEach(addComparison);
addInputs('Platform');
