// Goes before a page's own scripts. Once the page has drawn itself, it writes what it saw into the document.
const problems = [];
addEventListener('error', event => problems.push(event.message));
addEventListener('securitypolicyviolation', event => problems.push(`request for ${event.blockedURI}`));
for (const level of ['error', 'warn']) console[level] = text => problems.push(String(text));

function chartsNow() {
  return Object.fromEntries(
      Object.values(Chart.instances)
          .map(chart => [chart.canvas.id, {
                 curves: Object.fromEntries(chart.data.datasets.map(set => [set.label, set.data])),
                 markers: chart.config.options.markers ?? [],
                 from: chart.scales.x.min,
                 to: chart.scales.x.max,
               }]));
}

// What the pointer shows at a time, on the timeline's last row.
function hoverAt(time) {
  const chart = Chart.getChart('timeline');
  const box = chart.canvas.getBoundingClientRect();
  chart.canvas.dispatchEvent(new MouseEvent('mousemove', {
    clientX: box.left + chart.scales.x.getPixelForValue(time),
    clientY: box.top + chart.chartArea.bottom - 5,
  }));
  return document.querySelector('.tip').textContent;
}

addEventListener(
    'load',
    () => setTimeout(() => {
      const seen = {
        charts: chartsNow(),
        text: document.body.innerText + document.getElementById('topology')?.textContent,
        heat: [...document.querySelectorAll('.heat td')].map(cell => cell.textContent),
        images: document.images.length,
      };
      if (document.getElementById('first-stalls')) {
        document.getElementById('first-stalls').click();
        seen.zoomed = chartsNow();
        seen.hover = hoverAt(400e-9);
      }
      seen.problems = [...problems, ...performance.getEntriesByType('resource').map(entry => entry.name)];
      document.documentElement.replaceChildren(`SEEN${
          JSON.stringify(seen).replace(/[<>&]/g, sign => `\\u00${sign.charCodeAt(0).toString(16)}`)}SEEN`);
    }, 200));
