import { createHash } from 'node:crypto';

/** Bytes in pieces, so that a copy shares its source's memory. */
export type Parts = readonly Buffer[];

export const MiB = 2 ** 20;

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
