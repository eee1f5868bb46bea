import { type Batch, KINDS, NULL, TEXT, textSizeOf, type Vector, type ViewedVector, viewed } from '../batch.js';
import { asBuffer, ByteBuilder, copyBytes, copyIfPlain, viewOf } from '../bytes.js';
import type { Column } from '../column.js';
import type { Encoded, Encoder, Writer } from '../table.js';
import { BACKSLASH, QUOTE } from './parser.js';

/** Keys and nulls can make a batch far larger as text. */
const PIECE_SIZE = 4 * 2 ** 20;
const NULL_TEXT = viewOf(Buffer.from('null'));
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
  const ending = viewOf(Buffer.from(`}${after}`));
  const rowSize = labels.reduce((size, label) => size + label.byteLength + 4, ending.byteLength);

  function add({ vectors, count }: Batch): Encoded[] {
    const cells = (vectors as readonly Vector[]).map(viewed);
    const capacity = Math.min(
      2 * PIECE_SIZE,
      cells.reduce((size, vector) => size + textSizeOf(vector), count * rowSize),
    );
    const pieces: Encoded[] = [];
    for (let row = 0; row < count; ) {
      const [out, first] = [new ByteBuilder(capacity), row];
      for (; (row < count && out.size < 2 * PIECE_SIZE - 2 * rowSize) || row === first; row++) {
        addRow(cells, labels, row, out);
        out.addRange(ending, 0, ending.byteLength);
      }
      pieces.push({ bytes: out.take(), count: row - first });
    }
    return pieces;
  }
  return { add, end: () => [] };
}

function addRow(cells: readonly ViewedVector[], labels: readonly DataView[], row: number, out: ByteBuilder): void {
  for (let column = 0; column < cells.length; column++) {
    const cell = cells[column] as ViewedVector;
    const label = labels[column] as DataView;
    const { view } = cell;
    const kind = cell.kinds[row] as number;
    const start = cell.starts[row] as number;
    const end = cell.ends[row] as number;
    const labelSize = label.byteLength;
    out.reserve(labelSize + 2 * (end - start) + 4);
    const target = out.view;
    const place = copyBytes(label, 0, labelSize, target, out.size);
    // JSON has no NaN or infinity, and those end in a letter.
    const isBare = kind > TEXT && kind <= KINDS.json && !(kind === KINDS.double && view.getUint8(end - 1) > 0x39);
    if (kind === NULL) out.size = copyBytes(NULL_TEXT, 0, 4, target, place);
    else if (isBare) out.size = copyBytes(view, start, end, target, place);
    else if (copyIfPlain(view, start, end, target, place + 1, QUOTE, BACKSLASH)) {
      target.setUint8(place, QUOTE);
      target.setUint8(place + end - start + 1, QUOTE);
      out.size = place + end - start + 2;
    } else {
      out.size = place;
      addEscaped(cell, start, end, out);
    }
  }
}

function addEscaped({ bytes, view }: ViewedVector, start: number, end: number, out: ByteBuilder): void {
  const target = out.bytes;
  let size = out.size;
  target[size++] = QUOTE;
  for (let at = start; at < end; at++) {
    const byte = view.getUint8(at);
    const letter = ESCAPES[byte] as number;
    if (letter === NEEDS_UNICODE) {
      out.addText(JSON.stringify(asBuffer(bytes).toString('utf8', start, end)));
      return;
    }
    if (letter !== 0) target[size++] = BACKSLASH;
    target[size++] = letter || byte;
  }
  target[size++] = QUOTE;
  out.size = size;
}
