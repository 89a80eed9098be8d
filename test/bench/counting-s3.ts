// Serves a folder as a bucket that can only be read, and counts the requests. moto would take an hour to load a large store.
import { serve } from '../../lib/demo/server.js';
import { FolderStore } from '../../lib/store/folder.js';

const BUCKET = 'counted';
const KEYS_PER_PAGE = 1000;

const tag = (name, text) => `<${name}>${text}</${name}>`;

/** One page of ListObjectsV2. The benchmarks' keys need no escaping. */
async function listing(store, query) {
  const prefix = query.get('prefix') ?? '';
  if (query.has('delimiter')) {
    const folders = (await store.folders(prefix)).map((name) => tag('Prefix', `${prefix}${name}/`));
    return folders.map((folder) => tag('CommonPrefixes', folder)).join('');
  }
  const keys = [];
  for await (const key of store.list(prefix, query.get('continuation-token') ?? query.get('start-after') ?? '')) {
    if (keys.push(key) === KEYS_PER_PAGE) break;
  }
  const more = keys.length === KEYS_PER_PAGE ? tag('NextContinuationToken', keys.at(-1)) : '';
  return keys.map((key) => tag('Contents', tag('Key', key))).join('') + more;
}

export async function serveAsBucket(folder) {
  const store = new FolderStore(folder);
  let counts = new Map();
  const count = (kind) => counts.set(kind, (counts.get(kind) ?? 0) + 1);
  const server = await serve(async (request, response) => {
    if (request.method !== 'GET') return response.writeHead(403).end();
    const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
    if (searchParams.has('list-type')) {
      count('listings');
      return response.end(tag('ListBucketResult', await listing(store, searchParams)));
    }
    const key = decodeURIComponent(pathname.slice(`/${BUCKET}/`.length));
    count(key.split('/')[0]);
    const body = await store.get(key);
    response.writeHead(body ? 200 : 404).end(body ?? tag('Error', tag('Code', 'NoSuchKey')));
  });
  return {
    location: `s3://${BUCKET}`,
    env: { AWS_ENDPOINT_URL: server.url, AWS_ACCESS_KEY_ID: 'testing', AWS_SECRET_ACCESS_KEY: 'testing' },
    /** The requests since the last call: listings, and reads by the key's first folder. */
    takeCounts() {
      const taken = counts;
      counts = new Map();
      return taken;
    },
    close: server.close,
  };
}
