/** A lone chunk, which is all that a small file has, is not copied. */
export function joined<Chunk extends Uint8Array>(chunks: readonly Chunk[]): Chunk | Buffer {
  return chunks.length === 1 ? (chunks[0] as Chunk) : Buffer.concat(chunks);
}
