// The flame graph and the timeline. Only boxes that are wide enough to see are made, so the time
// that drawing takes does not grow with the profile.
//
// Each thread's tallies are [stack, call, state, count, enum spot_kind], and its spells
// [begin, end, state], in microseconds. A stack lists its frames from the outermost, and a frame is
// [label, is own].
{
const data = JSON.parse(document.getElementById('data').textContent);
const [legend, flame, detail, find, allFrames, idle, timeline, more] =
  ['legend', 'flame', 'detail', 'find', 'all-frames', 'idle', 'timeline', 'more']
    .map(id => document.getElementById(id));

// These stay apart under each kind of colour blindness, and black can be read on them. They
// always come in this order, and two are striped.
const families = {
  runs: ['runs', '#f08a3c'],
  queued: ['waits for a CPU', '#f5ec7a', 'striped'],
  thread: ['waits for a lock or a thread', '#e0a6d0'],
  io: ['waits for input or output', '#5590f0'],
  peer: ['waits for a process or a GPU', '#33955f'],
  sleep: ['sleeps', '#d6f3fb'],
  other: ['other, or not read', '#c4c4c4', 'striped'],
};
const ROW = 20, NARROWEST = 3, FEW_LANES = 10, LANES = 30, SPOT_OWN = 0, SPOT_IDLE = 3;
const hidden = new Set();
let root, zoomed, current, chosen, shown = [], lanes = 0;

function make(parent, tag, className, text) {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  element.textContent = text ?? '';
  return element;
}

const add = (counts, key, count) => { counts[key] = (counts[key] ?? 0) + count; };
const familyOf = state => data.states[state][1];

function percent(count) {
  const share = 100 * count / data.rounds;
  return share < 0.05 ? '<0.1%' : `${share.toFixed(share < 9.95 ? 1 : 0)}%`;
}

function describe(states) {
  return Object.entries(states).sort((a, b) => b[1] - a[1])
    .map(([state, count]) => `${data.states[state][0]} ${percent(count)}`).join(', ');
}

// The parts of a whole, in the legend's order: [family, start, size].
function split(states, whole) {
  const counts = {};
  let start = 0;
  for (const [state, count] of Object.entries(states))
    add(counts, familyOf(state), count / whole);
  return Object.keys(families).filter(family => counts[family])
    .map(family => [family, (start += counts[family]) - counts[family], counts[family]]);
}

function paint(element, states, whole) {
  for (const [family, start, size] of split(states, whole))
    make(element, 'i', families[family][2] ?? '').style.cssText =
      `left: ${100 * start}%; width: ${100 * size}%; background-color: ${families[family][1]}`;
}

// A node keeps the samples that pass through it, and sorts them into branches only when it is drawn.
const newNode = (label, parent) =>
  ({label, parent, depth: parent ? parent.depth + 1 : 0, total: 0, states: {}, samples: []});

function put(node, sample) {
  node.total += sample.count;
  add(node.states, sample.state, sample.count);
  node.samples.push(sample);
}

function branchesOf(node) {
  if (!node.branches) {
    const byLabel = new Map();
    for (const sample of node.samples) {
      const label = sample.path[node.depth];
      if (label !== undefined)
        put(byLabel.get(label) ?? byLabel.set(label, newNode(label, node)).get(label), sample);
    }
    node.branches = [...byLabel.values()].sort((a, b) => b.total - a.total);
  }
  return node.branches;
}

function pathOf(thread, stack, call, kind) {
  const frames = data.stacks[stack], path = [thread.process];
  for (const frame of frames) {
    if (allFrames.checked || (kind === SPOT_OWN && data.frames[frame][1]))
      path.push(data.frames[frame][0]);
  }
  if (data.calls[call] && !(allFrames.checked && frames.length))
    path.push(data.calls[call]);
  return path;
}

function build() {
  root = newNode(chosen ? chosen.name : 'all threads');
  for (const thread of chosen ? [chosen] : data.threads) {
    for (const [stack, call, state, count, kind] of thread.tallies) {
      if (!hidden.has(familyOf(state)) && (idle.checked || chosen || kind !== SPOT_IDLE))
        put(root, {path: pathOf(thread, stack, call, kind), state, count});
    }
  }
  zoom(root);
}

const wanted = () => find.value.trim().toLowerCase();
const matches = label => wanted() !== '' && label.toLowerCase().includes(wanted());

function tell(node) {
  detail.textContent = node.total ? `${node.label}: ${describe(node.states)}` : 'No such samples.';
}

function drawBox(node, left, width) {
  const box = node.box = make(flame, 'button', matches(node.label) ? 'hit' : '');
  box.style.cssText = `left: ${100 * left}%; width: ${100 * width}%; top: ${node.depth * ROW}px`;
  box.tabIndex = -1;
  paint(box, node.states, node.total);
  make(box, 'span', '', node.label);
  box.setAttribute('aria-label', `${node.label}, ${percent(node.total)}`);
  box.onclick = () => { zoom(node); node.box.focus(); };
  box.onmouseenter = () => { box.title = `${node.label}\n${describe(node.states)}`; tell(node); };
  box.onfocus = () => { moveTo(node); };
  shown.push(node);
}

function draw() {
  const narrowest = NARROWEST / Math.max(flame.clientWidth, 300), above = [];
  for (const node of shown)
    node.box = null;
  shown = [];
  flame.replaceChildren();
  for (let node = zoomed.parent; node; node = node.parent)
    above.unshift(node);
  above.forEach(node => drawBox(node, 0, 1));
  for (const queue = [[zoomed, 0]]; queue.length;) {
    let [node, left] = queue.shift();
    drawBox(node, left, node.total / zoomed.total || 1);
    for (const branch of branchesOf(node)) {
      if (branch.total / zoomed.total < narrowest)
        break;
      queue.push([branch, left]);
      left += branch.total / zoomed.total;
    }
  }
  flame.style.height = `${(shown.at(-1).depth + 1) * ROW}px`;
  moveTo(current.box ? current : zoomed);
}

function moveTo(node) {
  if (current.box)
    current.box.tabIndex = -1;
  current = node;
  node.box.tabIndex = 0;
  tell(node);
}

function zoom(node) {
  zoomed = current = node;
  draw();
}

// The boxes are in order of depth, and then from the left.
flame.onkeydown = event => {
  const beside = step => [shown[shown.indexOf(current) + step]].find(node => node?.depth === current.depth);
  const moves = {
    ArrowUp: () => current.parent,
    ArrowDown: () => shown.find(node => node.parent === current),
    ArrowLeft: () => beside(-1),
    ArrowRight: () => beside(1),
    Escape: () => { zoom(root); return root; },
  };
  if (moves[event.key] && !event.altKey) {
    event.preventDefault();
    moves[event.key]()?.box.focus();
  }
};

find.oninput = () => {
  const known = new Map(), found = {};
  const isHit = label => known.get(label) ?? known.set(label, matches(label)).get(label);
  draw();
  for (const sample of wanted() ? root.samples : []) {
    if (sample.path.some(isHit))
      add(found, sample.state, sample.count);
  }
  if (wanted())
    detail.textContent = `Matching: ${describe(found) || 'none'}`;
};

// Each column of pixels shows the shares of the states in its time, so no short spell is lost.
function drawLane(canvas, thread) {
  const width = canvas.width = 360, height = canvas.height = 32, pen = canvas.getContext('2d');
  const columns = Array.from({length: width}, () => ({}));
  const scale = width / Math.max(data.length, 1);
  for (const [begin, end, state] of thread.spells) {
    for (let x = Math.floor(begin * scale); x < Math.min(end * scale, width); x++)
      add(columns[x], state, Math.min(end * scale, x + 1) - Math.max(begin * scale, x));
  }
  columns.forEach((states, x) => {
    const whole = Math.max(1, Object.values(states).reduce((sum, share) => sum + share, 0));
    for (const [family, start, size] of split(states, whole)) {
      pen.fillStyle = families[family][1];
      pen.fillRect(x, height * (1 - start - size), 1, height * size);
      pen.fillStyle = '#0003';
      if (families[family][2] && x % 2)
        pen.fillRect(x, height * (1 - start - size), 1, height * size);
    }
  });
}

function choose(thread) {
  chosen = thread;
  for (const lane of timeline.children)
    lane.setAttribute('aria-pressed', lane.thread === chosen);
  build();
}

function addLanes() {
  for (const thread of byInterest.slice(lanes, lanes += Math.max(LANES, Math.min(lanes, 10 * LANES)))) {
    const lane = make(timeline, 'button', '');
    lane.thread = thread;
    lane.title = `${thread.name}: ${describe(thread.states)}`;
    lane.setAttribute('aria-label', lane.title);
    lane.setAttribute('aria-pressed', false);
    make(lane, 'span', '', thread.name);
    drawLane(make(lane, 'canvas', ''), thread);
    lane.onclick = () => choose(chosen === thread ? null : thread);
  }
  more.hidden = lanes >= byInterest.length;
  more.textContent = `Show more of the other ${byInterest.length - lanes} threads`;
}

// Among many threads, a program's short-lived ones share a lane.
function joinBrief(threads) {
  const groups = new Map();
  for (const thread of threads) {
    const samples = thread.tallies.reduce((sum, tally) => sum + tally[3], 0);
    const key = threads.length > FEW_LANES && samples < data.rounds / 10 ? thread.process : thread;
    (groups.get(key) ?? groups.set(key, []).get(key)).push(thread);
  }
  return [...groups.values()].map(group => group.length === 1 ? group[0] : {
    name: `${group[0].process} (${group.length} brief threads)`,
    process: group[0].process,
    tallies: group.flatMap(thread => thread.tallies),
    spells: group.flatMap(thread => thread.spells),
  });
}

const seen = new Set();
data.threads = joinBrief(data.threads);
for (const thread of data.threads) {
  thread.states = {};
  thread.busy = 0;
  for (const [, , state, count, kind] of thread.tallies) {
    add(thread.states, state, count);
    seen.add(familyOf(state));
    thread.busy += kind === SPOT_IDLE ? 0 : count * (familyOf(state) === 'runs' ? 1000 : 1);
  }
}

// The first lanes are the busiest threads', in their own order.
const busiest = new Set([...data.threads].sort((a, b) => b.busy - a.busy).slice(0, LANES));
const byInterest = [...busiest].sort((a, b) => data.threads.indexOf(a) - data.threads.indexOf(b))
  .concat(data.threads.filter(thread => !busiest.has(thread)));

for (const family of Object.keys(families).filter(name => seen.has(name))) {
  const label = make(legend, 'label', ''), box = make(label, 'input', '');
  Object.assign(box, {type: 'checkbox', checked: true, value: family});
  make(label, 'i', families[family][2] ?? '').style.backgroundColor = families[family][1];
  label.append(families[family][0]);
  box.onchange = () => { hidden[box.checked ? 'delete' : 'add'](family); build(); };
}
for (const part of [0, 1, 2, 3, 4]) {
  const seconds = data.length * part / 4e6;
  make(document.getElementById('axis'), 'span', '', `${+seconds.toPrecision(3)} s`);
}

document.getElementById('profile').hidden = false;
document.getElementById('reset').onclick = () => { find.value = ''; choose(null); };
allFrames.checked = !data.threads.some(thread => thread.tallies.some(tally => tally[4] === SPOT_OWN));
allFrames.onchange = idle.onchange = build;
more.onclick = addLanes;
addLanes();
build();
}
