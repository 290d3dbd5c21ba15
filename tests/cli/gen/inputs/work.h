#pragma once

unsigned work(unsigned rounds);
