import { state } from "./state.js";
import { focus, update } from "./store.js";

export function openMenu() {
  update(() => (state.isMenuOpen = true));
  focus("close-menu");
}

export function closeMenu() {
  update(() => (state.isMenuOpen = false));
  focus("toggle");
}

export function skipSidebar() {
  focus("main");
  focus("prompt");
}
