import { createHash } from 'node:crypto';

/** Bytes in pieces, so that a copy shares its source's memory. */
export type Parts = readonly Buffer[];

export const MiB = 2 ** 20;

/** A hash takes less than 2 GiB at a time. */
export function inPieces(bytes: Buffer): Parts {
  const most = 1024 * MiB;
  return bytes.length > most ? [bytes.subarray(0, most), ...inPieces(bytes.subarray(most))] : [bytes];
}

export function md5(parts: Parts): string {
  return parts.reduce((hash, part) => hash.update(part), createHash('md5')).digest('base64');
}

export function sizeOf(parts: Parts): number {
  return parts.reduce((sum, part) => sum + part.length, 0);
}

export function slice(parts: Parts, start: number, end: number): Parts {
  const sliced: Buffer[] = [];
  let offset = 0;
  for (const part of parts) {
    const overlaps = offset < end && offset + part.length > start;
    if (overlaps) sliced.push(part.subarray(Math.max(0, start - offset), end - offset));
    offset += part.length;
  }
  return sliced;
}
