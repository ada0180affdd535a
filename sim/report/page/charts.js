// Chart.js, set up the same way for every plot.
const palette = ['#2f7ac6', '#e07b28', '#2a9d73', '#9a5fc0', '#d6453d', '#8a6b4a', '#d765a8', '#5d6877'];

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.color = '#47515f';
Chart.defaults.borderColor = '#edf0f3';
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.plugins.legend.labels.boxWidth = 14;

// Labelled lines across a plot, from its `markers` option: {axis, value, text, colour, side}.
Chart.register({
  id: 'markers',
  afterDatasetsDraw(chart) {
    const {ctx, chartArea: area} = chart;
    (chart.config.options.markers ?? []).forEach((marker, index) => {
      const at = chart.scales[marker.axis].getPixelForValue(marker.value);
      const upright = marker.axis === 'x';
      if (upright ? at < area.left - 1 || at > area.right + 1 : at < area.top || at > area.bottom) return;
      ctx.save();
      ctx.strokeStyle = ctx.fillStyle = marker.colour;
      ctx.setLineDash([5, 4]);
      ctx.beginPath();
      ctx.moveTo(upright ? at : area.left, upright ? area.top : at);
      ctx.lineTo(upright ? at : area.right, upright ? area.bottom : at);
      ctx.stroke();
      ctx.font = `600 12px ${Chart.defaults.font.family}`;
      const width = ctx.measureText(marker.text).width + 6;
      const before = at + width > area.right || (marker.side === 'before' && at - width > area.left);
      let x = at + (before ? -width : 6);
      let y = area.top + area.height * (marker.height ?? 0.08) + 16 * index;
      if (!upright) [x, y] = [index % 2 === 0 ? area.right - width : area.left + 6, at - 5];
      ctx.strokeStyle = '#fff';
      ctx.lineWidth = 4;
      ctx.setLineDash([]);
      ctx.strokeText(marker.text, x, y);
      ctx.fillText(marker.text, x, y);
      ctx.restore();
    });
  },
});

function addChart(parent, id, height, config) {
  const canvas = element('canvas', {id, role: 'img', ariaLabel: id.replaceAll('-', ' ')});
  const box = element('div', {className: 'plot'}, canvas);
  box.style.height = `${height}px`;
  parent.append(box);
  return new Chart(canvas, config);
}

// Logarithmic if `values` span more than a linear axis can show.
function numberAxis(title, format, values) {
  const least = Math.min(...values);
  const most = Math.max(...values);
  const axis = {
    type: 'linear',
    beginAtZero: true,
    title: {display: true, text: title},
    ticks: {callback: format, maxRotation: 0}
  };
  if (!(least > 0 && most / least > 40)) return axis;
  const isBinary = values.every(value => Number.isInteger(Math.log2(value)));
  const base = isBinary ? 2 ** Math.ceil(Math.log2(most / least) / 8) : 10;
  return {
    ...axis,
    type: 'logarithmic',
    beginAtZero: false,
    min: least / 1.25,
    max: most * 1.25,
    afterBuildTicks(scale) {
      scale.ticks = [];
      const first = isBinary ? least : 10 ** Math.ceil(Math.log10(scale.min));
      const steps = !isBinary && most / least < 500 ? [0.2, 0.5, 1] : [1];
      for (let value = first; value <= scale.max * base; value *= base) {
        scale.ticks.push(...steps.map(step => ({value: value * step}))
                             .filter(tick => tick.value >= scale.min && tick.value <= scale.max));
      }
    },
  };
}

function curve(label, points, colour, more = {}) {
  return {
    label,
    data: points,
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 2,
    pointRadius: points.length > 60 ? 0 : 3,
    ...more
  };
}

// `x` and `y` are axes; their tick formats serve the tooltips too.
function addCurves(parent, id, datasets, x, y, markers = []) {
  const shown = (axis, value) => axis.ticks?.callback ? axis.ticks.callback(value) : value;
  const callbacks = {
    title: items => shown(x, items[0].raw.x),
    label: item => `${item.dataset.label}: ${shown(y, item.raw.y)}`
  };
  return addChart(parent, id, 340, {
    type: 'line',
    data: {datasets},
    plugins: [],
    options: {
      scales: {x, y},
      markers,
      interaction: {mode: 'nearest', intersect: false},
      plugins: {legend: {display: datasets.length > 1}, tooltip: {callbacks}},
    },
  });
}

// A stacked bar for each run: where its critical path went.
function addBreakdown(parent, labels, runs, height, options) {
  const datasets = activities.filter(activity => runs.some(run => run.critical_path_s[activity.key] > 0))
                       .map(activity => ({
                              label: activity.name,
                              backgroundColor: activity.colour,
                              data: runs.map(run => run.critical_path_s[activity.key])
                            }));
  const label = item =>
      `${item.dataset.label}: ${asTime(item.raw)}, ${asPercent(item.raw / runs[item.dataIndex].time_s)}`;
  return addChart(parent, 'breakdown', height, {
    type: 'bar',
    data: {labels, datasets},
    options: {plugins: {tooltip: {callbacks: {label}}}, ...options}
  });
}
