import { forgetDrafts } from "./storage.js";

forgetDrafts();
