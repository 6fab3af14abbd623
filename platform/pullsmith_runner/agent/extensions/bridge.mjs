// A request rides on Pi's RPC stream as an input dialog, so it needs no channel of its own.
export async function askRunner(ctx, request, signal) {
  const raw = await ctx.ui.input("pullsmith", JSON.stringify(request), { signal });
  if (raw === undefined) throw new Error("The call was cancelled.");
  const reply = JSON.parse(raw);
  if (reply.error) throw new Error(reply.error);
  return reply;
}
