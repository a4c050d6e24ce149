// root is the path below which a proxy serves the harness, such as "/agents/support", or else empty.
export const root = new URL(import.meta.url).pathname.replace(/^(.*)\/static\/.*$/, "$1");
