import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';

/** UTF-8, unless a byte order mark says UTF-16. Throws rather than put in a replacement character. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
}
