// Tells the server the reader's time zone, in which it writes dates and reads those of History's filters.

const NAME = "tidepool_zone";
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const told = () => document.cookie.match(`(?:^|; )${NAME}=([^;]*)`)?.[1] ?? "UTC";

if (zone && told() !== zone) {
  document.cookie = `${NAME}=${zone}; path=/; max-age=31536000; samesite=lax`;
  // This page was made for another zone. If cookies are refused, loading it again would never end.
  if (told() === zone && document.querySelector("[data-zoned]")) location.reload();
}
