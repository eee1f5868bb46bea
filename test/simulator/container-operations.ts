import type { Conditions } from './conditions.js';
import { type Blob, Container, containerAt, containers } from './container.js';
import { type Call, Refusal, type Reply, tag, xmlReply } from './protocol.js';

const EPOCH = new Date(0).toUTCString();

export const CONTAINER_OPERATIONS = {
  GetAccountInfo: (): Reply => ({
    status: 200,
    headers: { 'x-ms-sku-name': 'Standard_LRS', 'x-ms-account-kind': 'StorageV2', 'x-ms-is-hns-enabled': 'false' },
  }),

  ListContainers({ account }: Call): Reply {
    const keys = [...containers.keys()].filter((key) => key.startsWith(`${account}/`)).sort();
    const properties = `<Properties>${tag('Last-Modified', EPOCH)}<Etag>0x1</Etag></Properties>`;
    const rows = keys.map((key) => `<Container>${tag('Name', key.slice(account.length + 1))}${properties}</Container>`);
    return xmlReply(
      200,
      `<EnumerationResults><Containers>${rows.join('')}</Containers><NextMarker /></EnumerationResults>`,
    );
  },

  CreateContainer({ key }: Call): Reply {
    if (containers.has(key)) throw new Refusal(409, 'ContainerAlreadyExists');
    containers.set(key, new Container());
    return { status: 201 };
  },

  DeleteContainer({ key }: Call): Reply {
    containerAt(key);
    containers.delete(key);
    return { status: 202 };
  },

  GetContainer({ key }: Call): Reply {
    containerAt(key);
    return { status: 200, headers: { etag: '"0x1"', 'last-modified': EPOCH } };
  },

  ListBlobs({ key, container, query }: Call, { config }: Conditions): Reply {
    const { sortedNames: names, blobs } = containerAt(key);
    const prefix = query.get('prefix') ?? '';
    const delimiter = query.get('delimiter') ?? '';
    const marker = query.get('marker') ?? '';
    const from = [prefix, query.get('startFrom') ?? '', Buffer.from(marker.slice(1), 'hex').toString()].sort()[2];
    const empty = config.emptyPages && !marker.startsWith('e');
    const limit = empty ? 0 : Math.min(config.pageSize, Number(query.get('maxresults') ?? 5000));
    const withMetadata = query.get('include')?.includes('metadata') ?? false;
    const rows: string[] = [];
    let index = firstAtOrAfter(names, from as string);
    let name = names[index];
    for (; rows.length < limit && name?.startsWith(prefix); name = names[index]) {
      const cut = delimiter ? name.indexOf(delimiter, prefix.length) : -1;
      const folder = cut >= 0 && name.slice(0, cut + delimiter.length);
      rows.push(
        folder
          ? `<BlobPrefix>${tag('Name', folder)}</BlobPrefix>`
          : blobXml(name, blobs.get(name) as Blob, withMetadata),
      );
      index = folder ? firstAtOrAfter(names, `${folder}\uffff`) : index + 1;
    }
    const next = name?.startsWith(prefix) ? (empty ? 'e' : 'n') + Buffer.from(name).toString('hex') : '';
    return xmlReply(
      200,
      `<EnumerationResults ServiceEndpoint="http://127.0.0.1/" ContainerName="${container}">${tag('Prefix', prefix)}` +
        `<Blobs>${rows.join('')}</Blobs>${tag('NextMarker', next)}</EnumerationResults>`,
    );
  },
};

function blobXml(name: string, blob: Blob, withMetadata: boolean): string {
  const header = (label: string, otherwise = ''): string =>
    tag(label, blob.properties[label.toLowerCase()] ?? otherwise);
  const metadata = Object.entries(blob.metadata).map(([key, value]) => tag(key, value));
  return (
    `<Blob>${tag('Name', name)}<Properties>${tag('Creation-Time', blob.modified)}${tag('Last-Modified', blob.modified)}` +
    `${tag('Etag', blob.etag)}${tag('Content-Length', blob.size)}${header('Content-Type', 'application/octet-stream')}` +
    `${header('Content-Encoding')}${header('Content-Language')}<Content-CRC64 />${tag('Content-MD5', blob.hash ?? '')}` +
    `${header('Cache-Control')}${header('Content-Disposition')}<BlobType>BlockBlob</BlobType>` +
    '<AccessTier>Hot</AccessTier><AccessTierInferred>true</AccessTierInferred><LeaseStatus>unlocked</LeaseStatus>' +
    '<LeaseState>available</LeaseState><ServerEncrypted>true</ServerEncrypted></Properties>' +
    `${withMetadata ? `<Metadata>${metadata.join('')}</Metadata>` : ''}<OrMetadata /></Blob>`
  );
}

function firstAtOrAfter(names: readonly string[], from: string): number {
  let [low, high] = [0, names.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((names[middle] as string) < from) low = middle + 1;
    else high = middle;
  }
  return low;
}
