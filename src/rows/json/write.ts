import { type Batch, KINDS, NULL, TEXT, textSizeOf, type Vector } from '../batch.js';
import { asBuffer, ByteBuilder, copyBytes, viewOf } from '../bytes.js';
import type { Column } from '../column.js';
import type { Encoded, Encoder, Writer } from '../table.js';
import { BACKSLASH, QUOTE } from './parser.js';

/** Keys and nulls can make a batch far larger as text. */
const PIECE_SIZE = 4 * 2 ** 20;
const NEEDS_UNICODE = 1;
/** For each byte, what follows the backslash that it needs, if any. */
const ESCAPES = Uint8Array.from({ length: 256 }, (_, byte) => {
  const escaped = byte < 0x80 ? JSON.stringify(String.fromCharCode(byte)) : '';
  return escaped.length > 4 ? NEEDS_UNICODE : escaped.length === 4 ? escaped.charCodeAt(2) : 0;
});

export const arrayWriter: Writer = {
  encoder: (columns) => encoderOf(columns, ',\n', ''),
  async *write(_columns, pieces) {
    let started = false;
    for await (const piece of pieces) {
      if (!started) yield Buffer.from('[');
      yield (piece as Encoded).bytes.subarray(started ? 0 : 1);
      started = true;
    }
    yield Buffer.from(started ? '\n]\n' : '[]\n');
  },
};

export const linesWriter: Writer = {
  encoder: (columns) => encoderOf(columns, '', '\n'),
  async *write(_columns, pieces) {
    for await (const piece of pieces) yield (piece as Encoded).bytes;
  },
};

function encoderOf(columns: readonly Column[], before: string, after: string): Encoder {
  const labels = columns.map(({ name }, index) =>
    viewOf(Buffer.from(`${index > 0 ? ',' : `${before}{`}${JSON.stringify(name)}:`)),
  );
  const ending = `}${after}`;
  const rowSize = labels.reduce((size, label) => size + label.byteLength + 4, ending.length);

  function add({ vectors, count }: Batch): Encoded[] {
    const cells = vectors as readonly Vector[];
    const buffers = cells.map(({ bytes }) => asBuffer(bytes));
    const views = buffers.map(viewOf);
    const capacity = Math.min(
      2 * PIECE_SIZE,
      cells.reduce((size, vector) => size + textSizeOf(vector), count * rowSize),
    );
    const pieces: Encoded[] = [];
    for (let row = 0; row < count; ) {
      const [out, first] = [new ByteBuilder(capacity), row];
      for (; (row < count && out.size < 2 * PIECE_SIZE - 2 * rowSize) || row === first; row++) {
        for (let column = 0; column < cells.length; column++) {
          const label = labels[column] as DataView;
          out.addRange(label, 0, label.byteLength);
          addCell(cells[column] as Vector, row, buffers[column] as Buffer, views[column] as DataView, out);
        }
        out.addText(ending);
      }
      pieces.push({ bytes: out.take(), count: row - first });
    }
    return pieces;
  }
  return { add, end: () => [] };
}

function addCell({ starts, ends, kinds }: Vector, row: number, bytes: Buffer, view: DataView, out: ByteBuilder): void {
  const kind = kinds[row] as number;
  const start = starts[row] as number;
  const end = ends[row] as number;
  if (kind === NULL) {
    out.addText('null');
    return;
  }
  // JSON has no NaN or infinity, and those end in a letter.
  const isBare = kind > TEXT && kind <= KINDS.json && !(kind === KINDS.double && (bytes[end - 1] as number) > 0x39);
  out.reserve(2 * (end - start) + 2);
  if (isBare) {
    out.size = copyBytes(view, start, end, out.view, out.size);
    return;
  }
  const target = out.bytes;
  let size = out.size;
  target[size++] = QUOTE;
  for (let at = start; at < end; at++) {
    const byte = bytes[at] as number;
    const letter = ESCAPES[byte] as number;
    if (letter === 0) target[size++] = byte;
    else if (letter === NEEDS_UNICODE) {
      out.addText(JSON.stringify(bytes.toString('utf8', start, end)));
      return;
    } else {
      target[size++] = BACKSLASH;
      target[size++] = letter;
    }
  }
  target[size++] = QUOTE;
  out.size = size;
}
