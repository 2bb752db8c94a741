type Fetch = (url: string | URL | Request, init?: RequestInit) => Promise<Response>;

/**
 * MCP prescribes 404 for a session that the server does not know, upon which a client starts a new one. Many servers,
 * those that follow the SDK's examples among them, answer 400 and say why. This `fetch` turns that answer into a 404.
 */
export const withLostSessionAs404 =
  (usual: Fetch): Fetch =>
  async (url, init) => {
    const response = await usual(url, init);
    if (response.status !== 400 || !new Headers(init?.headers).has("mcp-session-id")) return response;
    const body = await response.text();
    const { status, statusText, headers } = response;
    return new Response(
      body,
      /session|not initialized/i.test(body) ? { status: 404 } : { status, statusText, headers },
    );
  };
