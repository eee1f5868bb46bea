import { crc32, deflateRawSync } from 'node:zlib';

export interface Packed {
  readonly name: string;
  readonly content: string | Uint8Array;
  /** Each of these replaces what the headers would truthfully say. */
  readonly method?: number;
  readonly flags?: number;
  readonly crc?: number;
  readonly size?: number;
  readonly mode?: number;
}

/** Little-endian numbers, each as `[bytes, value]`. */
function fields(...values: [number, number][]): Buffer {
  return Buffer.concat(
    values.map(([bytes, value]) => {
      const field = Buffer.alloc(8);
      field.writeBigUInt64LE(BigInt(value));
      return field.subarray(0, bytes);
    }),
  );
}

/** Writes what no zip tool would, too. With `zip64`, sizes and counts are in the Zip64 records alone. */
export function zipOf(files: Record<string, string | Uint8Array> | Packed[], zip64 = false): Buffer {
  const entries: Packed[] = Array.isArray(files)
    ? files
    : Object.entries(files).map(([name, content]) => ({ name, content }));
  const [bodies, directory]: [Buffer[], Buffer[]] = [[], []];
  const narrow = (value: number): [number, number] => [4, zip64 ? 0xffffffff : value];
  let offset = 0;
  for (const { content, method = 8, flags = 0, mode = 0o100644, ...entry } of entries) {
    const [name, plain] = [Buffer.from(entry.name), Buffer.from(content)];
    const packed = method === 8 ? deflateRawSync(plain) : plain;
    const { size = plain.length, crc = crc32(plain) } = entry;
    const extra = zip64 ? fields([2, 1], [2, 16], [8, size], [8, packed.length]) : Buffer.alloc(0);
    const shared = Buffer.concat([
      fields([2, 45], [2, flags], [2, method], [4, 0x58210000], [4, crc]),
      fields(narrow(packed.length), narrow(size), [2, name.length], [2, extra.length]),
    ]);
    const body = Buffer.concat([fields([4, 0x04034b50]), shared, name, extra, packed]);
    directory.push(fields([4, 0x02014b50], [2, 0x32d]), shared, fields([8, 0], [2, mode], [4, offset]), name, extra);
    bodies.push(body);
    offset += body.length;
  }
  const [listing, count] = [Buffer.concat(directory), entries.length];
  const wide = [
    fields(
      [4, 0x06064b50],
      [8, 44],
      [2, 45],
      [2, 45],
      [8, 0],
      [8, count],
      [8, count],
      [8, listing.length],
      [8, offset],
    ),
    fields([4, 0x07064b50], [4, 0], [8, offset + listing.length], [4, 1]),
  ];
  const short = zip64 ? 0xffff : count;
  const end = fields([4, 0x06054b50], [4, 0], [2, short], [2, short], narrow(listing.length), narrow(offset), [2, 0]);
  return Buffer.concat([...bodies, listing, ...(zip64 ? wide : []), end]);
}
