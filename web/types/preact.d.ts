// What the server serves as preact.js.
export { html, render, useEffect, useLayoutEffect, useRef, useState } from "htm/preact";
