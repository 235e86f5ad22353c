/** Lets a handler answer on one path only, whichever others its route matches. */
export function onlyAt<Rest extends unknown[]>(
  path: string,
  handler: (request: Request, ...rest: Rest) => Promise<Response>,
): (request: Request, ...rest: Rest) => Promise<Response> {
  return async (request, ...rest) =>
    new URL(request.url).pathname === path ? handler(request, ...rest) : new Response("Not found", { status: 404 });
}
