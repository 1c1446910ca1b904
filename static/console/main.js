import "./forms.js";
import "./keyboard.js";
import "./live.js";
