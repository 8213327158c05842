import "./morph.js";
import "./live.js";
import "./forms.js";
import "./controls.js";
import "./shortcuts.js";
import "./notifications.js";
import "./comments.js";
import "./changes/bar.js";
