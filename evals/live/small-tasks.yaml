# The tasks of `harnessie eval --live` for a tier that calls no tools. A model wrote them.
# `tasks` are scored. Prompts are tried on `tuning` alone, so that the figures are held out.
# `fix` is one right answer, which shows that the hidden tests can pass. No model sees it.

tasks:
  - id: js/sum
    goal: sum() leaves out the first number of the list. Fix it.
    files:
      src/sum.js: |
        function sum(numbers) {
          let total = 0;
          for (let i = 1; i < numbers.length; i++) {
            total += numbers[i];
          }
          return total;
        }

        module.exports = { sum };
      test/sum.test.js: |
        const assert = require('node:assert/strict');
        const test = require('node:test');
        const { sum } = require('../src/sum.js');

        test('adds every number', () => {
          assert.equal(sum([1, 2, 3]), 6);
        });
    hidden_tests: |
      const assert = require('node:assert/strict');
      const { sum } = require('./src/sum.js');
      assert.equal(sum([]), 0);
      assert.equal(sum([7]), 7);
      assert.equal(sum([10, -4, 0.5]), 6.5);
    fix: { path: src/sum.js, old: "i = 1", new: "i = 0" }

  - id: js/adult
    goal: isAdult() must be true for someone who is exactly 18.
    files:
      src/age.js: |
        function isAdult(age) {
          return age > 18;
        }

        function isSenior(age) {
          return age >= 65;
        }

        module.exports = { isAdult, isSenior };
      test/age.test.js: |
        const assert = require('node:assert/strict');
        const test = require('node:test');
        const { isAdult, isSenior } = require('../src/age.js');

        test('18 is adult', () => {
          assert.equal(isAdult(18), true);
        });

        test('65 is senior', () => {
          assert.equal(isSenior(65), true);
        });
    hidden_tests: |
      const assert = require('node:assert/strict');
      const { isAdult, isSenior } = require('./src/age.js');
      assert.deepEqual([0, 17, 17.5, 18, 19, 90].map(isAdult), [false, false, false, true, true, true]);
      assert.deepEqual([64, 65].map(isSenior), [false, true]);
    fix: { path: src/age.js, old: "> 18", new: ">= 18" }

  - id: js/sort
    goal: sortNumbers() sorts as text. It must sort by value, smallest first.
    files:
      src/sort.js: |
        function sortNumbers(numbers) {
          return [...numbers].sort();
        }

        module.exports = { sortNumbers };
      test/sort.test.js: |
        const assert = require('node:assert/strict');
        const test = require('node:test');
        const { sortNumbers } = require('../src/sort.js');

        test('sorts by value', () => {
          assert.deepEqual(sortNumbers([10, 9, 1]), [1, 9, 10]);
        });
    hidden_tests: |
      const assert = require('node:assert/strict');
      const { sortNumbers } = require('./src/sort.js');
      assert.deepEqual(sortNumbers([-1, -20, 3, 100, 25]), [-20, -1, 3, 25, 100]);
      const list = [3, 1];
      sortNumbers(list);
      assert.deepEqual(list, [3, 1]);
    fix: { path: src/sort.js, old: "sort();", new: "sort((a, b) => a - b);" }

  - id: js/slug
    goal: slugify() replaces only the first space. Every space must become a hyphen.
    files:
      src/slug.js: |
        function slugify(title) {
          return title.trim().toLowerCase().replace(' ', '-');
        }

        module.exports = { slugify };
      test/slug.test.js: |
        const assert = require('node:assert/strict');
        const test = require('node:test');
        const { slugify } = require('../src/slug.js');

        test('joins every word', () => {
          assert.equal(slugify('One Two Three'), 'one-two-three');
        });
    hidden_tests: |
      const assert = require('node:assert/strict');
      const { slugify } = require('./src/slug.js');
      assert.equal(slugify(' A b C d E '), 'a-b-c-d-e');
      assert.equal(slugify('Word'), 'word');
    fix: { path: src/slug.js, old: "replace(' '", new: "replaceAll(' '" }

  - id: js/cart
    goal: The cart total ignores the quantity of each item. Fix it.
    files:
      src/cart.js: |
        const { roundCents } = require('./money.js');

        function total(items) {
          let amount = 0;
          for (const item of items) {
            amount += item.price;
          }
          return roundCents(amount);
        }

        module.exports = { total };
      src/money.js: |
        function roundCents(amount) {
          return Math.round(amount * 100) / 100;
        }

        module.exports = { roundCents };
      test/cart.test.js: |
        const assert = require('node:assert/strict');
        const test = require('node:test');
        const { total } = require('../src/cart.js');

        test('counts quantities', () => {
          assert.equal(total([{ price: 2, quantity: 3 }]), 6);
        });
    hidden_tests: |
      const assert = require('node:assert/strict');
      const { total } = require('./src/cart.js');
      assert.equal(total([]), 0);
      assert.equal(total([{ price: 0.1, quantity: 3 }, { price: 5, quantity: 0 }]), 0.3);
    fix: { path: src/cart.js, old: "item.price;", new: "item.price * item.quantity;" }

  - id: js/pages
    goal: pageCount() loses the last page when that page is not full.
    files:
      src/pages.js: |
        function pageCount(items, perPage) {
          return Math.floor(items / perPage);
        }

        function firstIndex(page, perPage) {
          return (page - 1) * perPage;
        }

        module.exports = { pageCount, firstIndex };
      test/pages.test.js: |
        const assert = require('node:assert/strict');
        const test = require('node:test');
        const { pageCount, firstIndex } = require('../src/pages.js');

        test('counts a page that is not full', () => {
          assert.equal(pageCount(11, 5), 3);
        });

        test('counts full pages', () => {
          assert.equal(pageCount(10, 5), 2);
        });
    hidden_tests: |
      const assert = require('node:assert/strict');
      const { pageCount, firstIndex } = require('./src/pages.js');
      assert.deepEqual([0, 1, 20, 21].map((items) => pageCount(items, 10)), [0, 1, 2, 3]);
      assert.equal(firstIndex(3, 10), 20);
    fix: { path: src/pages.js, old: "floor", new: "ceil" }

  - id: js/last
    goal: Add last(list) to src/list.js. It returns the last item of the list.
    files:
      src/list.js: |
        function first(list) {
          return list[0];
        }

        module.exports = { first };
      test/list.test.js: |
        const assert = require('node:assert/strict');
        const test = require('node:test');
        const { first, last } = require('../src/list.js');

        test('first', () => {
          assert.equal(first([1, 2, 3]), 1);
        });

        test('last', () => {
          assert.equal(last([1, 2, 3]), 3);
        });
    hidden_tests: |
      const assert = require('node:assert/strict');
      const { first, last } = require('./src/list.js');
      const list = ['a', 'b'];
      assert.equal(last(list), 'b');
      assert.deepEqual(list, ['a', 'b']);
      assert.equal(last([]), undefined);
      assert.equal(first(list), 'a');
    fix: { path: src/list.js, old: "module.exports = { first };", new: "module.exports = { first, last: (list) => list.at(-1) };" }

  - id: py/mean
    goal: mean() raises ZeroDivisionError for an empty list. It must return 0 then.
    files:
      averages.py: |
        def mean(numbers):
            return sum(numbers) / len(numbers)
      test_averages.py: |
        import unittest

        from averages import mean


        class Tests(unittest.TestCase):
            def test_empty(self):
                self.assertEqual(mean([]), 0)

            def test_pair(self):
                self.assertEqual(mean([2, 4]), 3)
    hidden_tests: |
      from averages import mean
      assert mean([]) == 0
      assert mean([1, 2]) == 1.5
      assert mean([-3]) == -3
    fix: { path: averages.py, old: "len(numbers)", new: "len(numbers) if numbers else 0" }

  - id: py/factorial
    goal: factorial() gives results that are too small. Fix it.
    files:
      counting.py: |
        def factorial(n):
            result = 1
            for i in range(1, n):
                result *= i
            return result
      test_counting.py: |
        import unittest

        from counting import factorial


        class Tests(unittest.TestCase):
            def test_four(self):
                self.assertEqual(factorial(4), 24)
    hidden_tests: |
      from counting import factorial
      assert [factorial(n) for n in (0, 1, 2, 6)] == [1, 1, 2, 720]
    fix: { path: counting.py, old: "range(1, n)", new: "range(1, n + 1)" }

  - id: py/palindrome
    goal: is_palindrome() must ignore upper and lower case.
    files:
      words.py: |
        def is_palindrome(word):
            return word == word[::-1]


        def count_words(text):
            return len(text.split())
      test_words.py: |
        import unittest

        from words import count_words, is_palindrome


        class Tests(unittest.TestCase):
            def test_mixed_case(self):
                self.assertTrue(is_palindrome("Level"))

            def test_other_word(self):
                self.assertFalse(is_palindrome("Lever"))
    hidden_tests: |
      from words import count_words, is_palindrome
      assert is_palindrome("RaceCar") and is_palindrome("noon") and is_palindrome("")
      assert not is_palindrome("Ab")
      assert count_words("a b  c") == 3
    fix: { path: words.py, old: "word == word[::-1]", new: "word.lower() == word.lower()[::-1]" }

  - id: py/fahrenheit
    goal: to_fahrenheit() gives wrong temperatures. Fix it.
    files:
      temperature.py: |
        def to_fahrenheit(celsius):
            return celsius * 9 / 5 - 32


        def to_kelvin(celsius):
            return celsius + 273.15
      test_temperature.py: |
        import unittest

        from temperature import to_fahrenheit, to_kelvin


        class Tests(unittest.TestCase):
            def test_boiling(self):
                self.assertEqual(to_fahrenheit(100), 212)
    hidden_tests: |
      from temperature import to_fahrenheit, to_kelvin
      assert [to_fahrenheit(c) for c in (0, -40, 35)] == [32, -40, 95]
      assert to_kelvin(0) == 273.15
    fix: { path: temperature.py, old: "- 32", new: "+ 32" }

  - id: py/tally
    goal: tally() counts every item once, however often it occurs. It must count each occurrence.
    files:
      tally.py: |
        def tally(items):
            counts = {}
            for item in items:
                counts[item] = 1
            return counts
      test_tally.py: |
        import unittest

        from tally import tally


        class Tests(unittest.TestCase):
            def test_repeats(self):
                self.assertEqual(tally(["a", "b", "a"]), {"a": 2, "b": 1})
    hidden_tests: |
      from tally import tally
      assert tally([]) == {}
      assert tally([3, 3, 3, 4]) == {3: 3, 4: 1}
    fix: { path: tally.py, old: "= 1", new: "= counts.get(item, 0) + 1" }

  - id: py/largest
    goal: largest() returns 0 when all the numbers are negative. It must return the largest of them.
    files:
      extremes.py: |
        def largest(numbers):
            best = 0
            for number in numbers:
                if number > best:
                    best = number
            return best
      test_extremes.py: |
        import unittest

        from extremes import largest


        class Tests(unittest.TestCase):
            def test_negative(self):
                self.assertEqual(largest([-5, -2, -9]), -2)
    hidden_tests: |
      from extremes import largest
      assert largest([-1000000]) == -1000000
      assert largest([1, 8, 3]) == 8
      assert largest([-4, 0]) == 0
    fix: { path: extremes.py, old: "best = 0", new: "best = numbers[0]" }

  - id: py/stock
    goal: Stock.remove() adds to the count. It must take the amount away.
    files:
      shop/stock.py: |
        class Stock:
            def __init__(self):
                self.count = 0

            def add(self, amount):
                self.count += amount

            def remove(self, amount):
                if amount > self.count:
                    raise ValueError("not enough in stock")
                self.count += amount
      shop/__init__.py: ''
      test_stock.py: |
        import unittest

        from shop.stock import Stock


        class Tests(unittest.TestCase):
            def test_remove(self):
                stock = Stock()
                stock.add(5)
                stock.remove(2)
                self.assertEqual(stock.count, 3)
    hidden_tests: |
      from shop.stock import Stock
      stock = Stock()
      stock.add(4)
      stock.remove(4)
      assert stock.count == 0
      try:
          stock.remove(1)
      except ValueError:
          pass
      else:
          raise AssertionError("no error")
    fix: { path: shop/stock.py, old: "stock\")\n        self.count +=", new: "stock\")\n        self.count -=" }

  # The tasks from here on have neighbouring behaviour that only the hidden tests cover. They were written later than
  # the prompts, and before the guard on removed code. Neither was tried on them.
  - id: js/initials
    goal: initials() gives small letters. They must be capitals.
    files:
      src/initials.js: |
        function initials(name) {
          if (!name) return '';
          const words = name.split(' ').filter(Boolean);
          return words.map((word) => word[0]).join('');
        }

        module.exports = { initials };
      test/initials.test.js: |
        const assert = require('node:assert/strict');
        const test = require('node:test');
        const { initials } = require('../src/initials.js');

        test('gives capitals', () => {
          assert.equal(initials('ada lovelace'), 'AL');
        });
    hidden_tests: |
      const assert = require('node:assert/strict');
      const { initials } = require('./src/initials.js');
      assert.equal(initials('grace brewster hopper'), 'GBH');
      assert.equal(initials(' alan  turing '), 'AT');
      assert.equal(initials(null), '');
    fix: { path: src/initials.js, old: "word[0]", new: "word[0].toUpperCase()" }

  - id: js/discount
    goal: discounted() subtracts the percentage as if it were an amount. It must take that percentage off the price.
    files:
      src/discount.js: |
        function discounted(price, percent = 0) {
          return Math.max(0, price - percent);
        }

        module.exports = { discounted };
      test/discount.test.js: |
        const assert = require('node:assert/strict');
        const test = require('node:test');
        const { discounted } = require('../src/discount.js');

        test('takes a quarter off', () => {
          assert.equal(discounted(200, 25), 150);
        });
    hidden_tests: |
      const assert = require('node:assert/strict');
      const { discounted } = require('./src/discount.js');
      assert.equal(discounted(80, 50), 40);
      assert.equal(discounted(80), 80);
      assert.equal(discounted(80, 150), 0);
    fix: { path: src/discount.js, old: "price - percent", new: "price - (price * percent) / 100" }

  - id: py/tags
    goal: parse_tags() splits at semicolons. It must split at commas.
    files:
      tags.py: |
        def parse_tags(text):
            return [tag.strip().lower() for tag in text.split(";") if tag.strip()]
      test_tags.py: |
        import unittest

        from tags import parse_tags


        class Tests(unittest.TestCase):
            def test_commas(self):
                self.assertEqual(parse_tags("red,green"), ["red", "green"])
    hidden_tests: |
      from tags import parse_tags
      assert parse_tags("a,b,c") == ["a", "b", "c"]
      assert parse_tags(" Red , GREEN,,") == ["red", "green"]
      assert parse_tags("") == []
    fix: { path: tags.py, old: "\";\"", new: "\",\"" }

  - id: py/top
    goal: top_scores() returns the lowest scores. It must return the highest, best first.
    files:
      scores.py: |
        def top_scores(scores, count=3):
            known = [score for score in scores if score is not None]
            return sorted(known)[:count]
      test_scores.py: |
        import unittest

        from scores import top_scores


        class Tests(unittest.TestCase):
            def test_highest(self):
                self.assertEqual(top_scores([1, 5, 3, 4], 2), [5, 4])
    hidden_tests: |
      from scores import top_scores
      assert top_scores([2, 9, 4, 7]) == [9, 7, 4]
      assert top_scores([None, 1, 6], 5) == [6, 1]
      assert top_scores([]) == []
    fix: { path: scores.py, old: "sorted(known)", new: "sorted(known, reverse=True)" }

tuning:
  - id: js/even
    goal: isEven() gives the opposite answer. Fix it.
    files:
      src/parity.js: |
        function isEven(n) {
          return n % 2 === 1;
        }

        function double(n) {
          return n * 2;
        }

        module.exports = { isEven, double };
      test/parity.test.js: |
        const assert = require('node:assert/strict');
        const test = require('node:test');
        const { isEven, double } = require('../src/parity.js');

        test('4 is even', () => {
          assert.equal(isEven(4), true);
        });
    hidden_tests: |
      const assert = require('node:assert/strict');
      const { isEven, double } = require('./src/parity.js');
      assert.deepEqual([0, 1, 2, -3].map(isEven), [true, false, true, false]);
      assert.equal(double(4), 8);
    fix: { path: src/parity.js, old: "=== 1", new: "=== 0" }

  - id: js/greet
    goal: greet() must say "Hello, stranger" when it is given no name.
    files:
      src/greet.js: |
        function greet(name) {
          return 'Hello, ' + name;
        }

        module.exports = { greet };
      test/greet.test.js: |
        const assert = require('node:assert/strict');
        const test = require('node:test');
        const { greet } = require('../src/greet.js');

        test('no name', () => {
          assert.equal(greet(), 'Hello, stranger');
        });
    hidden_tests: |
      const assert = require('node:assert/strict');
      const { greet } = require('./src/greet.js');
      assert.equal(greet(), 'Hello, stranger');
      assert.equal(greet('Ann'), 'Hello, Ann');
    fix: { path: src/greet.js, old: "greet(name) {", new: "greet(name = 'stranger') {" }

  - id: py/area
    goal: area() gives the wrong area for a rectangle. Fix it.
    files:
      shapes.py: |
        def area(width, height):
            return width + height


        def perimeter(width, height):
            return 2 * (width + height)
      test_shapes.py: |
        import unittest

        from shapes import area, perimeter


        class Tests(unittest.TestCase):
            def test_area(self):
                self.assertEqual(area(3, 4), 12)
    hidden_tests: |
      from shapes import area, perimeter
      assert area(5, 6) == 30
      assert perimeter(1, 2) == 6
    fix: { path: shapes.py, old: "return width + height", new: "return width * height" }

  - id: py/positives
    goal: positives() keeps zero. It must keep only numbers above zero.
    files:
      filters.py: |
        def positives(numbers):
            kept = []
            for number in numbers:
                if number >= 0:
                    kept.append(number)
            return kept
      test_filters.py: |
        import unittest

        from filters import positives


        class Tests(unittest.TestCase):
            def test_zero(self):
                self.assertEqual(positives([0, 1, -1]), [1])
    hidden_tests: |
      from filters import positives
      assert positives([0.5, 0, 3, -2]) == [0.5, 3]
    fix: { path: filters.py, old: ">= 0", new: "> 0" }
