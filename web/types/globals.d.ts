/** The API's documents. The check makes these types from the server's own description of them. */
type Api = import("../target/api").components["schemas"];
type Live<T> = { data?: T; error?: Error };
type Values = Record<string, string>;
type Typed = { currentTarget: HTMLInputElement };
