import { readFileSync } from 'node:fs';

/** In cases.txt, `=== ` starts a case, `--- ` starts a child file, and `! ` marks an expected diagnostic. */
export const cases = readFileSync('test/spec/cases.txt', 'utf8')
  .replaceAll('\r\n', '\n')
  .split(/^=== /m)
  .slice(1)
  .map((block) => {
    const [title = '', ...lines] = block.split('\n');
    const [text = '', ...files] = lines
      .filter((line) => !line.startsWith('! '))
      .join('\n')
      .split(/^--- (.*)\n/m);
    const children = Object.fromEntries(files.flatMap((name, i) => (i % 2 ? [] : [[name, files[i + 1]]])));
    return {
      title,
      text,
      children,
      expected: lines.filter((line) => line.startsWith('! ')).map((line) => line.slice(2)),
    };
  });
