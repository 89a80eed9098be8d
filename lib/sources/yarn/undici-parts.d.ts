// undici's index also loads fetch, WebSocket, caches and mocks, which takes a tenth of a small report's time.
// The client imports only these parts, whose types undici gives under the index alone.

declare module 'undici/lib/dispatcher/agent.js' {
  export { Agent as default } from 'undici';
}

declare module 'undici/lib/api/api-request.js' {
  import type { Dispatcher } from 'undici';

  export default function request(
    this: Dispatcher,
    options: Dispatcher.RequestOptions,
  ): Promise<Dispatcher.ResponseData>;
}

declare module 'undici/lib/core/errors.js' {
  export { errors as default } from 'undici';
}
