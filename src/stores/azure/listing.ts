import { Parser } from 'saxen';
import { isKind, PipelineError } from '../../core/error.js';
import type { FileEntry, ListOptions, Page } from '../store.js';
import { containerProblem } from './names.js';
import { entryOf } from './properties.js';
import { type BlobService, containerOf } from './service.js';

/** The properties that matter, and the header that has the same fact. */
const HEADER_OF_TAG = new Map([
  ['Creation-Time', 'x-ms-creation-time'],
  ['ResourceType', 'x-ms-resource-type'],
  ...[
    'Last-Modified',
    'Etag',
    'Content-Length',
    'Content-MD5',
    'Content-Type',
    'Content-Encoding',
    'Content-Language',
    'Content-Disposition',
    'Cache-Control',
  ].map((tag) => [tag, tag.toLowerCase()] as const),
]);

interface MarkedPage extends Page {
  readonly marker: string;
}

/** Azure names a folder once for its own entry and once for its children, maybe on different pages. */
export async function* listFolder(service: BlobService, folder: string, options: ListOptions): AsyncGenerator<Page> {
  const seen = new Set([folder]);
  for await (const page of listBlobs(service, folder, options)) {
    const folders = [...new Set(page.folders)].filter((path) => !seen.has(path));
    for (const path of folders) seen.add(path);
    yield { files: page.files, folders };
  }
}

/** A page may be short or empty; only an empty marker ends the listing. */
export async function* listBlobs(
  service: BlobService,
  folder: string,
  { recursive, prefix = '', signal }: ListOptions,
  pageSize = 5000,
): AsyncGenerator<Page> {
  const problem = containerProblem(folder);
  if (problem) throw new PipelineError('refused', problem);
  const container = containerOf(folder);
  const start = folder.slice(container.length + 1) + prefix;
  let query = `restype=container&comp=list&include=metadata&maxresults=${pageSize}`;
  if (start) query += `&prefix=${encodeURIComponent(start)}`;
  if (!recursive) query += '&delimiter=%2F';

  let marker = '';
  do {
    const from = marker && `&marker=${encodeURIComponent(marker)}`;
    let xml: string;
    try {
      xml = (await service.send({ method: 'GET', path: container, query: query + from, signal })).body.toString();
    } catch (error) {
      if (marker === '' && isKind(error, 'notFound')) return;
      throw error;
    }
    const page = parsePage(xml, `${container}/`, recursive);
    marker = page.marker;
    yield page;
  } while (marker);
}

function parsePage(xml: string, root: string, recursive: boolean): MarkedPage {
  const files: FileEntry[] = [];
  const folders: string[] = [];
  let marker: string | undefined;
  let path = '';
  let properties: Record<string, string> = {};
  let metadata: [string, string][] = [];
  let text = '';
  let encoded = false;
  let depth = 0;
  let inMetadata = false;

  const parser = new Parser();
  parser.on('openTag', (tag, attributes) => {
    text = '';
    // EnumerationResults > Blobs > Blob > Name, Properties or Metadata. A metadata name can be any of these.
    if (++depth !== 4) return;
    inMetadata = tag === 'Metadata';
    if (tag === 'Name') encoded = attributes().Encoded === 'true';
  });
  parser.on('text', (raw, decode) => {
    text = raw.includes('&') ? decode(raw) : raw;
  });
  parser.on('closeTag', (tag) => {
    const level = depth--;
    if (level === 5 && inMetadata) metadata.push([tag, text]);
    else if (level === 5) {
      const header = text && HEADER_OF_TAG.get(tag);
      if (header) properties[header] = text;
    } else if (level === 4 && tag === 'Name') path = detached(root + (encoded ? decodeURIComponent(text) : text));
    else if (level === 3) {
      const file = tag === 'Blob' ? entryOf(path, properties, metadata) : undefined;
      if (file) files.push(file);
      else if (!recursive) folders.push(path.endsWith('/') ? path : `${path}/`);
      [properties, metadata] = [{}, []];
    } else if (level === 2 && tag === 'NextMarker') marker = text;
    else if (level === 1 && tag === 'EnumerationResults') marker ??= '';
  });
  parser.parse(xml);
  if (marker === undefined)
    throw new PipelineError('failed', 'The endpoint answered with something other than a listing.');
  return { files, folders, marker };
}

/** A slice would keep the whole page's text alive for as long as the report holds the name. */
function detached(slice: string): string {
  return Buffer.from(slice).toString();
}
