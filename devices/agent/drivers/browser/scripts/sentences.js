// Text. Its pieces are joined, so that a sentence with bold words is one node.

const range = document.createRange();

function pieceOf(text, element) {
  if (!/\S/.test(text.data)) return { piece: " " };
  range.selectNodeContents(text);
  return { piece: text.data, element, lines: Array.from(range.getClientRects(), boxOf) };
}

// Join the pieces of text that run on from each other. A gap wider than a space keeps two apart.
function sentences(found, area) {
  const nodes = [];
  let run = null;
  const end = () => {
    const words = run && tidy(run.text);
    const node = {
      role: "text",
      names: [words],
      isWords: true,
      spot: run?.lines.find((line) => !isEmpty(overlap(line, area.view))),
    };
    if (words) nodes.push(...placed(node, run.element, run.lines.reduce(around), area));
    run = null;
  };
  for (const each of found) {
    if (each.piece === undefined || each.breaks) {
      end();
      if (!each.breaks) nodes.push(each);
    } else if (!each.lines?.length) {
      if (run && !each.lines) run.text += " ";
    } else {
      if (run && standsApart(run.lines.at(-1), each.lines[0], /\s$/.test(run.text))) end();
      run ??= { text: "", lines: [], element: each.element };
      run.text += each.piece;
      for (const line of each.lines) run.lines.push(line);
    }
  }
  end();
  return nodes;
}

function standsApart(last, next, hasSpace) {
  const isSameLine = next[1] < last[3] - 2 && last[1] < next[3] - 2;
  return isSameLine && Math.max(next[0] - last[2], last[0] - next[2]) > (hasSpace ? 0.6 * heightOf(last) : 3);
}
