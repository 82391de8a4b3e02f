// Searching the merged stacks: shows the branches that hold a match, and all that lies under one.
const stacks = document.getElementById('stacks');
const search = document.getElementById('search');
const wasOpen = new Map([...stacks.querySelectorAll('details')].map(node => [node, node.open]));

function sift(branch, wanted, underMatch) {
  let matches = 0;
  for (const row of branch.querySelectorAll(':scope > summary, :scope > div')) {
    const hit = wanted !== '' && row.textContent.toLowerCase().includes(wanted);
    row.classList.toggle('hit', hit);
    matches += hit;
  }
  const matched = underMatch || matches > 0;
  for (const child of branch.querySelectorAll(':scope > details'))
    matches += sift(child, wanted, matched);
  if (branch !== stacks) {
    branch.hidden = wanted !== '' && !underMatch && matches === 0;
    branch.open = wanted === '' ? wasOpen.get(branch) : matches > 0;
  }
  return matches;
}

search.hidden = false;
search.addEventListener('input', () => {
  const wanted = search.value.trim().toLowerCase();
  const matches = sift(stacks, wanted, false);
  document.getElementById('matches').textContent = wanted === '' ? '' : `${matches} matching`;
});
