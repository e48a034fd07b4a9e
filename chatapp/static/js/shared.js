// The page of a shared conversation.

import "./copy.js";
import { loadMoreIn } from "./more.js";
import "./time.js";
import "./viewer.js";

loadMoreIn(document.getElementById("transcript"), document);
