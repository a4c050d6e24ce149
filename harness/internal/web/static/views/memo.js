import { Component, h } from "../vendor/preact.js";

/** @import { Child } from "../vendor/preact.js" */
/** @typedef {{inputs: unknown[], draw: () => Child}} Props */

/** @extends {Component<Props>} */
class Memo extends Component {
  /** @param {Props} next */
  shouldComponentUpdate(next) {
    return next.inputs.some((input, i) => input !== this.props.inputs[i]);
  }

  render() {
    return this.props.draw();
  }
}

/**
 * memo draws a view again only when one of its inputs has changed.
 * @param {string} key
 * @param {unknown[]} inputs
 * @param {() => Child} draw
 */
export const memo = (key, inputs, draw) => h(Memo, { key, inputs, draw });
