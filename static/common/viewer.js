/**
 * A deep-zoom view of one image, with an SVG layer above it.
 *
 * "Image" points are [x, y] in the upright full-size image, from the top-left corner of its first
 * pixel. "Screen" points are [x, y] in CSS pixels from the viewer's top-left corner.
 */

const ZOOM_STEP = 1.6;
const ZOOM_KEYS = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP };
const FIT_PADDING = 0.02;
// Screen pixels to one of a tile's, below which a coarser level will do.
const LEAST_PIXEL_RATIO = 0.6;

export class Viewer extends EventTarget {
  /** Whether any of the current image has arrived. Emits "load" and "move". */
  isLoaded = false;

  /** Whether the latest touch has had more than one finger. Emits "secondfinger". */
  isMultiTouch = false;

  #source = null;
  #focusBox = null;

  /** `element` is the markup of templates/viewer.html. */
  constructor(element) {
    super();
    this.element = element;
    // The picture's part of it, beside the zoom buttons.
    this.surface = element.querySelector(".viewer-surface");
    this.overlay = element.querySelector(".viewer-overlay");
    this.failure = element.querySelector(".viewer-failure");
    const gestures = { clickToZoom: false, dblClickToZoom: false, flickEnabled: false };
    this.osd = OpenSeadragon({
      element: element.querySelector(".viewer-tiles"),
      drawer: "canvas",
      showNavigationControl: false,
      keyboardNavEnabled: false,
      tabIndex: -1,
      animationTime: 0.25,
      zoomPerScroll: 1.3,
      maxZoomPixelRatio: 12,
      minZoomImageRatio: 0.7,
      visibilityRatio: 0.3,
      // A careful click is a slow one.
      clickTimeThreshold: 10_000,
      gestureSettingsMouse: gestures,
      gestureSettingsTouch: gestures,
      gestureSettingsPen: gestures,
    });
    this.osd.addHandler("open", () => this.fit({ immediately: true }));
    this.osd.addHandler("update-viewport", () => this.#moved());
    this.osd.addHandler("tile-loaded", ({ tiledImage }) => this.#tileArrived(tiledImage));
    this.osd.addHandler("tile-load-failed", () => (this.failure.hidden = false));

    this.surface.addEventListener("pointerdown", (event) => this.#countFingers(event), true);
    this.failure.addEventListener("click", () => this.#open());
    element.querySelector("[data-zoom=in]").addEventListener("click", () => this.zoom(ZOOM_STEP));
    element
      .querySelector("[data-zoom=out]")
      .addEventListener("click", () => this.zoom(1 / ZOOM_STEP));
    element.querySelector("[data-zoom=fit]").addEventListener("click", () => this.fit());
  }

  /** Shows the image whose tiles are under `baseUrl`, framed on `focusBox` if there is one. */
  show(pyramid, baseUrl, focusBox = null) {
    this.size = [pyramid.width, pyramid.height];
    this.#focusBox = focusBox;
    this.#source = {
      width: pyramid.width,
      height: pyramid.height,
      minLevel: 0,
      ...(pyramid.is_whole ? inOnePiece : inTiles)(pyramid, baseUrl),
    };
    this.#open();
  }

  fit({ immediately = false } = {}) {
    if (this.#focusBox) this.frame(this.#focusBox, { immediately });
    else this.#fitBounds([0, 0, ...this.size], immediately);
  }

  /** Shows a box [x0, y0, x1, y1] in its surroundings. */
  frame(box, { immediately = false } = {}) {
    this.#fitBounds(surroundings(box, this.size), immediately);
  }

  zoom(factor, aroundScreenPoint = null) {
    const { viewport } = this.osd;
    const centre =
      aroundScreenPoint &&
      viewport.pointFromPixel(new OpenSeadragon.Point(...aroundScreenPoint), true);
    viewport.zoomBy(factor, centre).applyConstraints();
  }

  pan(screenDx, screenDy) {
    const { viewport } = this.osd;
    viewport.panBy(viewport.deltaPointsFromPixels(new OpenSeadragon.Point(screenDx, screenDy)));
    viewport.applyConstraints();
  }

  /** Handles + - and 0. Returns whether the key was one of them. */
  zoomByKey(key, aroundScreenPoint = null) {
    if (key in ZOOM_KEYS) this.zoom(ZOOM_KEYS[key], aroundScreenPoint);
    else if (key === "0") this.fit();
    else return false;
    return true;
  }

  toImage([x, y]) {
    const { scale, left, top } = this.#placement();
    return [(x - left) / scale, (y - top) / scale];
  }

  toScreen([x, y]) {
    const { scale, left, top } = this.#placement();
    return [left + x * scale, top + y * scale];
  }

  /** Screen pixels to one of the image's. */
  get scale() {
    return this.#placement().scale;
  }

  /** An SVG transform from image to screen points. */
  get transform() {
    const { scale, left, top } = this.#placement();
    return `translate(${left} ${top}) scale(${scale})`;
  }

  /** [width, height] of the picture's part of the screen. */
  get screenSize() {
    return [this.surface.clientWidth, this.surface.clientHeight];
  }

  destroy() {
    this.osd.destroy();
  }

  // OpenSeadragon's own unit is the image's width.
  #placement() {
    const { viewport } = this.osd;
    const bounds = viewport.getBounds(true);
    const unit = viewport.getContainerSize().x / bounds.width;
    return { scale: unit / this.size[0], left: -bounds.x * unit, top: -bounds.y * unit };
  }

  #fitBounds([x0, y0, x1, y1], immediately) {
    const pad = Math.max(x1 - x0, y1 - y0) * FIT_PADDING;
    const inWidths = [x0 - pad, y0 - pad, x1 - x0 + 2 * pad, y1 - y0 + 2 * pad].map(
      (n) => n / this.size[0],
    );
    this.osd.viewport.fitBounds(new OpenSeadragon.Rect(...inWidths), immediately);
  }

  #countFingers({ pointerType, isPrimary }) {
    this.isMultiTouch = pointerType === "touch" && !isPrimary;
    if (this.isMultiTouch) this.dispatchEvent(new Event("secondfinger"));
  }

  #open() {
    this.#setLoaded(false);
    this.failure.hidden = true;
    this.osd.minPixelRatio = this.#source.minPixelRatio;
    this.osd.open({ tileSource: { ...this.#source } });
  }

  #tileArrived(tiledImage) {
    // A tile of the previous image may still come in.
    if (this.isLoaded || tiledImage?.source.getTileUrl !== this.#source.getTileUrl) return;
    this.#setLoaded(true);
    this.#moved();
    this.dispatchEvent(new Event("load"));
  }

  #setLoaded(isLoaded) {
    this.isLoaded = isLoaded;
    this.element.classList.toggle("is-loaded", isLoaded);
    this.overlay.toggleAttribute("hidden", !isLoaded);
  }

  #moved() {
    if (this.isLoaded) this.dispatchEvent(new Event("move"));
  }
}

function inTiles(pyramid, baseUrl) {
  return {
    tileSize: pyramid.tile_size,
    tileOverlap: pyramid.tile_overlap,
    maxLevel: pyramid.top_level,
    minPixelRatio: LEAST_PIXEL_RATIO,
    getTileUrl: (level, x, y) => `${baseUrl}tiles/${level}/${x}_${y}.jpg`,
  };
}

/** A modest picture comes whole. Its thumbnail shows first, and does for a small view. */
function inOnePiece(pyramid, baseUrl) {
  const side = Math.max(pyramid.width, pyramid.height);
  const thumbnail = { name: "thumbnail.jpg", scale: pyramid.thumbnail_size / side };
  const levels = [
    ...(thumbnail.scale < 1 ? [thumbnail] : []),
    { name: "tiles/whole.jpg", scale: 1 },
  ];
  return {
    tileSize: side,
    tileOverlap: 0,
    maxLevel: levels.length - 1,
    // So that a thumbnail of under half the size is enlarged no more than a tile would be.
    minPixelRatio: LEAST_PIXEL_RATIO * Math.min(1, 2 * thumbnail.scale),
    getLevelScale: (level) => levels[level]?.scale,
    getTileUrl: (level) => baseUrl + levels[level].name,
  };
}

/** Warms the browser's cache with the tiles of a first view, framed on `focusBox` if given. */
export function preloadTiles(pyramid, baseUrl, focusBox = null) {
  const size = [pyramid.width, pyramid.height];
  const surface = document.querySelector(".viewer-surface:has(canvas)");
  const screen = [surface?.clientWidth || innerWidth, surface?.clientHeight || innerHeight];
  const framed = focusBox ? surroundings(focusBox, size) : [0, 0, ...size];
  const scale = Math.min(...screen.map((side, axis) => side / (framed[axis + 2] - framed[axis])));
  // As OpenSeadragon chooses it.
  if (pyramid.is_whole) {
    const { maxLevel, minPixelRatio, getTileUrl } = inOnePiece(pyramid, baseUrl);
    new Image().src = getTileUrl(0);
    if (maxLevel && scale * devicePixelRatio >= minPixelRatio) new Image().src = getTileUrl(1);
    return;
  }
  const coarser = Math.floor(Math.log2((scale * devicePixelRatio) / LEAST_PIXEL_RATIO));
  const sharpest = Math.min(Math.max(pyramid.top_level + coarser, 0), pyramid.top_level);
  for (let level = 0; level <= sharpest; level += 1) {
    const span = pyramid.tile_size * 2 ** (pyramid.top_level - level);
    const [columns, rows] = size.map((side, axis) => {
      const centre = (framed[axis] + framed[axis + 2]) / 2;
      const reach = (screen[axis] / scale) * (0.5 + 2 * FIT_PADDING);
      return tilesAcross(Math.max(centre - reach, 0), Math.min(centre + reach, side - 1), span);
    });
    for (const x of columns) {
      for (const y of rows) new Image().src = `${baseUrl}tiles/${level}/${x}_${y}.jpg`;
    }
  }
}

function tilesAcross(from, to, span) {
  const first = Math.floor(from / span);
  return Array.from({ length: Math.floor(to / span) - first + 1 }, (_, index) => first + index);
}

function surroundings([x0, y0, x1, y1], [width, height]) {
  const margin = Math.max(x1 - x0, y1 - y0, 60) * 0.5;
  return [
    Math.max(x0 - margin, 0),
    Math.max(y0 - margin, 0),
    Math.min(x1 + margin, width),
    Math.min(y1 + margin, height),
  ];
}
