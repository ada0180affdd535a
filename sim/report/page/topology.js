// The platform as rows of devices, with each link coloured by its use and its stalls.
const kindColours = {
  gpu: '#dcefe4',
  switch: '#e4e8ef',
  cpu: '#f7e9cd',
  nic: '#ebe0f4'
};

function shape(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// A device's row is its distance from the GPUs: above them over the first link type, and below over others.
function arrangeInRows({devices, links}) {
  const gpus = devices.filter(device => device.kind === 'gpu');
  const rowOf = new Map((gpus.length > 0 ? gpus : devices.slice(0, 1)).map(device => [device.id, 0]));
  for (const [id, row] of rowOf) {
    for (const link of links.filter(each => each.a === id || each.b === id)) {
      const step = row === 0 ? (link.type === links[0].type ? -1 : 1) : Math.sign(row);
      const other = link.a === id ? link.b : link.a;
      if (!rowOf.has(other)) rowOf.set(other, row + step);
    }
  }
  const rows = new Map();
  for (const device of devices) {
    const row = (rowOf.get(device.id) ?? -1) + (device.kind === 'cpu' ? 0.5 : 0);
    rows.set(row, [...rows.get(row) ?? [], device]);
  }
  return [...rows].sort((a, b) => a[0] - b[0]).map(([, members]) => members);
}

function linkStyle(link) {
  const busy = Math.max(...link.ways.map(way => way.busy));
  const stalled = Math.max(...link.ways.map(way => way.stalled));
  if (stalled > 0.005)
    return {stroke: activities[3].colour, opacity: 0.4 + 0.6 * Math.sqrt(stalled), order: 1 + stalled};
  if (busy > 0) return {stroke: activities[2].colour, opacity: 0.3 + 0.7 * busy, order: busy};
  return {stroke: '#d5dae2', opacity: 1, order: 0};
}

function addTopology(topology) {
  const [width, rowGap] = [1100, 84];
  const rows = arrangeInRows(topology);
  const places = new Map();
  rows.forEach(
      (members, row) => members.forEach(
          (device, i) => places.set(
              device.id,
              {x: (i + 0.5) * width / members.length, y: 50 + row * rowGap, room: width / members.length})));

  const wires =
      topology.links.map(link => ({link, style: linkStyle(link)}))
          .sort((a, b) => a.style.order - b.style.order)
          .map(({link, style}) => {
            const [a, b] = [places.get(link.a), places.get(link.b)];
            const arch = a.y === b.y ? Math.min(90, 30 + Math.abs(a.x - b.x) / 12) : 0;
            const ways = link.ways.map(
                way => `${way.name}: busy ${asPercent(way.busy)}, stalled ${asPercent(way.stalled)}` +
                    (way.feeding > 0 ? `, keeping pace with a slower link ${asPercent(way.feeding)}` : ''));
            return shape(
                'path', {
                  d: `M${a.x} ${a.y} Q${(a.x + b.x) / 2} ${(a.y + b.y) / 2 - arch} ${b.x} ${b.y}`,
                  fill: 'none',
                  stroke: style.stroke,
                  opacity: style.opacity,
                  'stroke-width': 1.5 + Math.log2(link.count) * 0.6 + (style.order > 0 ? 1 : 0),
                },
                shape('title', {}, [`${link.count} x ${link.type}`, ...ways].join('\n')));
          });
  const boxes = topology.devices.map(device => {
    const {x, y, room} = places.get(device.id);
    const boxWidth = Math.min(room - 3, 18 + 7 * device.name.length);
    const fits = 6.5 * device.name.length < boxWidth;
    return shape(
        'g', {}, shape('title', {}, device.name), shape('rect', {
          x: x - boxWidth / 2,
          y: y - 12,
          width: boxWidth,
          height: 24,
          rx: 5,
          fill: kindColours[device.kind],
          stroke: '#9aa4b2'
        }),
        shape(
            'text', {x, y: y + 4, 'text-anchor': 'middle', 'font-size': 12},
            fits              ? device.name :
                boxWidth > 16 ? device.name.match(/\d{0,2}$/)[0] :
                                ''));
  });

  const part = topology.devices.length < topology.all_devices ?
      `These are the ${topology.devices.length} devices of ${topology.all_devices} around the worst links. ` :
      '';
  addSection('Topology')
      .append(
          element(
              'div', {className: 'controls'}, key('stalls', activities[3].colour),
              key('carries data', activities[2].colour), key('unused', '#d5dae2')),
          shape(
              'svg', {id: 'topology', viewBox: `0 0 ${width} ${rows.length * rowGap - 10}`}, ...wires,
              ...boxes),
          note(`${
              part}A stronger colour is a larger share of the time, and a thicker line more links. Hover for the figures.`));
}
