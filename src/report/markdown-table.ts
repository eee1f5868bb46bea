export interface Table<Row> {
  readonly title: string;
  readonly columns: readonly string[];
  /** Most important first, and read only as far as there is room. */
  readonly rows: Iterable<Row>;
  readonly rowCount: number;
  /** Each cell is Markdown. */
  readonly cells: (row: Row) => readonly string[];
  /** Orders the rows that fit. */
  readonly compare?: (a: Row, b: Row) => number;
}

const NOTE_BYTES = 200;

/** A titled table of at most `mostBytes` that says how many rows it left out, or nothing when it has no rows. */
export function markdownTable<Row>(table: Table<Row>, mostBytes: number): string {
  const { title, columns, rows, rowCount, cells, compare } = table;
  if (rowCount === 0) return '';
  const head = `\n### ${title}\n\n${tableLine(columns)}${tableLine(columns.map(() => '---'))}`;
  let room = mostBytes - Buffer.byteLength(head) - NOTE_BYTES;
  const shown: { row: Row; line: string }[] = [];
  for (const row of rows) {
    const line = tableLine(cells(row));
    room -= Buffer.byteLength(line);
    if (room < 0) break;
    shown.push({ row, line });
  }
  if (compare) shown.sort((a, b) => compare(a.row, b.row));
  const body = head + shown.map(({ line }) => line).join('');
  if (shown.length === rowCount) return body;
  const omitted = `${rowCount - shown.length} of ${rowCount} rows left out`;
  return `${body}\n**${omitted}** to fit GitHub's size limit. The JSON report has them all.\n`;
}

function tableLine(cells: readonly string[]): string {
  return `| ${cells.join(' | ')} |\n`;
}
