// The page of a run that did not finish. A deadlock's message lists its cycle, with one indented link on each
// line.
const lines = data.message.split('\n');
const isDeadlock = /^(credit|PFC) deadlock/.test(lines[0]);
const cycle = isDeadlock ? lines.filter(line => line.startsWith('  ')).map(line => line.trim()) : [];

function drawCycle() {
  const radius = Math.max(110, 9 * cycle.length);
  const pointAt = (place, reach = radius) => {
    const angle = 2 * Math.PI * place / cycle.length - Math.PI / 2;
    return [reach * Math.cos(angle), reach * Math.sin(angle)];
  };
  const colour = activities[3].colour;
  const links = cycle.flatMap((name, i) => {
    const [x, y] = pointAt(i + 0.5, radius + 16);
    return [
      shape('path', {
        d: `M${pointAt(i + 0.06)} A${radius} ${radius} 0 0 1 ${pointAt(i + 0.92)}`,
        fill: 'none',
        stroke: colour,
        'stroke-width': 4,
        'marker-end': 'url(#arrow)'
      }),
      shape(
          'text',
          {x,
           y: y + 4,
           'font-size': 13,
           'text-anchor': x > 1 ? 'start' :
               x < -1           ? 'end' :
                                  'middle'},
          name),
    ];
  });
  const [across, down] = [radius + 24 + 8 * Math.max(...cycle.map(name => name.length)), radius + 34];
  const picture = shape(
      'svg', {id: 'cycle', viewBox: `${- across} ${- down} ${2 * across} ${2 * down}`},
      shape('defs', {}, arrowHead('arrow', colour)), ...links,
      shape(
          'text', {'text-anchor': 'middle', 'font-size': 13, fill: '#5d6877', y: 4},
          'each waits for the next'));
  picture.style.maxWidth = `${2 * across}px`;
  return picture;
}

addHeader(
    isDeadlock ? `${lines[0].startsWith('PFC') ? 'PFC' : 'Credit'} deadlock` : 'The run did not finish',
    `${data.scenario}: no result, exit status ${data.status}`);
addSection('').append(element('pre', {className: 'message'}, data.message));
if (isDeadlock) {
  addSection('The cycle of full buffers')
      .append(
          drawCycle(),
          note(
              'A link sends only into free room in its receiver\'s buffer. Each of these buffers is full of packets for the next link, so none ever gets room.'));
}
