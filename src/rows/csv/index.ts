import type { Batch, Format } from '../table.js';
import { Body } from './body.js';
import { readHead } from './head.js';
import { hasStandardQuotes } from './settings.js';
import { csvCell, writeCsv } from './write.js';

export const csv: Format = {
  async read(source) {
    const head = await readHead(source);
    return {
      columns: head.names.map((name) => ({ name, type: 'string' })),
      batches: new Body(source, head) as AsyncIterable<Batch>,
      joined(sink, added, unless) {
        const { delimiter = ',', lineEnding = '\n', quoteAll, nullValue } = sink;
        if (delimiter !== head.delimiter || !hasStandardQuotes(sink) || quoteAll || nullValue) return undefined;
        const suffix = added.map((cell) => delimiter + csvCell(sink)(cell)).join('');
        return Object.assign(new Body(source, head, suffix + lineEnding), { unless });
      },
    };
  },
  write: writeCsv,
};
