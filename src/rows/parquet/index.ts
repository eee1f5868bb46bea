import type { Format } from '../table.js';
import { decodeGroup, type GroupDetail } from './group.js';
import { read } from './read.js';
import { parquetWriter } from './write.js';

export const parquet: Format = {
  read,
  decode: ({ bytes, detail, line = 1 }, _columns, wanted) =>
    decodeGroup({ slice: (start, end) => bytes.subarray(start, end) }, detail as GroupDetail, line, wanted),
  writer: parquetWriter,
};
