/// <reference types="uplot" />
