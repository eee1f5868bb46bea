import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { badData } from './table.js';

const BOM_LENGTH = 3;
/** Longer text, and the rows made from it, would not live and die in the young heap, which doubles the time. */
const PIECE_BYTES = 48 * 1024;

export function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** ASCII in UTF-16 has a zero in every other byte, and the first one's place tells the byte order. */
export function utf16Advice(firstZero: number): string {
  return `If it is UTF-16 without a byte order mark, set "csv: { encoding: utf-16${firstZero % 2 ? 'le' : 'be'} }".`;
}

/** Text in pieces. A byte order mark outranks `encoding`. Throws rather than put in a replacement character. */
export async function* decode(open: () => AsyncIterable<Uint8Array>, encoding = 'utf-8'): AsyncGenerator<string> {
  const Decoder = /^utf-?(8|16)/i.test(encoding)
    ? TextDecoder
    : (await import('@exodus/bytes/encoding.js')).TextDecoder;
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let start = Buffer.alloc(0);
  try {
    for await (let chunk of open()) {
      if (!decoder) {
        start = Buffer.concat([start, chunk]);
        if (start.length < BOM_LENGTH) continue;
        chunk = start;
        decoder = new Decoder(getBOMEncoding(start) ?? encoding, { fatal: true });
      }
      for (let at = 0; at < chunk.length; at += PIECE_BYTES)
        yield decoder.decode(chunk.subarray(at, at + PIECE_BYTES), { stream: true });
    }
    yield decoder ? decoder.decode() : new Decoder(getBOMEncoding(start) ?? encoding, { fatal: true }).decode(start);
  } catch (error) {
    if ((error as Error).name !== 'TypeError') throw error;
    const used = decoder?.encoding ?? encoding;
    const firstZero = used === 'utf-8' ? start.subarray(0, 8).indexOf(0) : -1;
    const advice =
      firstZero >= 0
        ? utf16Advice(firstZero)
        : 'Save the file as UTF-8, or for a CSV file set "csv: { encoding: windows-1252 }", or whichever it is in.';
    throw badData(
      await lineOfFault(open(), new Decoder(used)),
      `The text is not valid ${used.toUpperCase()}. ${advice}`,
    );
  }
}

async function lineOfFault(
  content: AsyncIterable<Uint8Array>,
  lenient: InstanceType<typeof TextDecoder>,
): Promise<number> {
  let line = 1;
  let afterReturn = false;
  for await (const chunk of content) {
    const text = lenient.decode(chunk, { stream: true });
    const at = text.indexOf('\ufffd');
    const valid = at < 0 ? text : text.slice(0, at);
    line += countLines(valid.replace(/\r\n?/g, '\n')) - Number(afterReturn && valid.startsWith('\n'));
    if (valid !== '') afterReturn = valid.endsWith('\r');
    if (at >= 0) break;
  }
  return line;
}
